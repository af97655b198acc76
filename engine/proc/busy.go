package proc

// Busy reports whether any descendant is alive.
func (r *Reaper) Busy() bool { return len(r.descendants()) > 0 }
