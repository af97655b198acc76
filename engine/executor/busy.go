package executor

// Busy reports whether a command still runs, or a daemon that one has left.
func (e *Executor) Busy() bool { return e.group.Busy() }
