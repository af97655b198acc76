package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// childInfo is the start of siginfo_t for SIGCHLD, which unix.Siginfo hides.
type childInfo struct {
	_      [3]int32   // signo, errno, code
	_      [0]uintptr // the union is aligned as a pointer
	_      [2]int32   // pid, uid
	status int32
}

// awaitExit waits for a child to end, and leaves it unreaped.
func awaitExit(pid int) Exit {
	for {
		var info unix.Siginfo
		if err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT, nil); !errors.Is(err, unix.EINTR) {
			return exitOf(info.Code, (*childInfo)(unsafe.Pointer(&info)).status)
		}
	}
}

// allPids lists the machine's processes, or none if /proc is not mounted.
func allPids() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if name[0] > '9' {
			continue
		}
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// isZombie reports whether pid has ended. In a container whose first process
// reaps nothing, an orphan stays a zombie for ever.
func isZombie(pid int) bool {
	const state, threads = 0, 17 // counted from the field after the name
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	return err != nil || len(fields) <= threads || string(fields[state]) == "Z" && string(fields[threads]) == "1"
}
