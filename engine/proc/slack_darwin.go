package proc

import "time"

// withTimerSlack only runs fork: macOS has no such setting.
func withTimerSlack(_ time.Duration, fork func()) { fork() }
