package proc

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// withTimerSlack runs fork on a thread with that slack, which a child inherits.
// A kernel that refuses leaves the child with the usual one.
func withTimerSlack(slack time.Duration, fork func()) {
	if slack > 0 {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) == nil {
			defer unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0) //nolint:errcheck // 0 is the thread's default, which it cannot refuse
		}
	}
	fork()
}
