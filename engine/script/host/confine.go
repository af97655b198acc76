package host

import (
	"runtime/debug"
	"syscall"
	"time"

	"github.com/dlclark/regexp2/v2"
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
	return confineOS(memoryBytes)
}
