package host

import (
	"os"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"github.com/dlclark/regexp2/v2"
	"golang.org/x/sys/unix"

	"chi/engine/script/wire"
)

const (
	// maxNativeStack turns runaway recursion inside goja into a quick crash.
	maxNativeStack = 32 << 20
	// maxMatchTime bounds one backtracking regular expression; goja throws past it.
	maxMatchTime = time.Second
)

// confine sets the limits that hold when the watchdog cannot, and gives up
// every right that the platform lets a process give up.
func confine(memoryBytes int) error {
	debug.SetMemoryLimit(int64(memoryBytes) / 4 * 3)
	debug.SetMaxStack(maxNativeStack)
	debug.SetTraceback("none")
	regexp2.DefaultMatchTimeout = maxMatchTime
	if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}); err != nil {
		return err
	}
	closeInherited()
	return confineOS(memoryBytes)
}

// closeInherited closes what chi's own parent left open to it. The descriptors
// that Go has opened here differ in being close-on-exec.
func closeInherited() {
	entries, _ := os.ReadDir("/dev/fd") // without it there is no list to go by
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > wire.SocketFD {
			if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
				_ = unix.Close(fd) // it is released even if this fails
			}
		}
	}
}
