package proc

// Busy reports whether any descendant is alive.
func (r *Reaper) Busy() bool { return len(r.descendants()) > 0 }

// Busy reports whether a command still runs, or a child that one has left in the background.
func (g *Group) Busy() bool {
	for range g.live.Range {
		return true
	}
	return false
}
