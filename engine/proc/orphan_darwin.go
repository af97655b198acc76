package proc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// birth returns the microsecond in which pid started, or "".
func birth(pid int) string {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%06d", process.Proc.P_starttime.Sec, process.Proc.P_starttime.Usec)
}
