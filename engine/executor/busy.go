package executor

// Busy reports whether a command or a bundle's program still runs, or a daemon that one has left.
func (e *Executor) Busy() bool {
	for programs := range e.programs.Range {
		if programs.(*Programs).box.Busy() {
			return true
		}
	}
	return e.group.Busy() || e.sandbox.box.Busy()
}
