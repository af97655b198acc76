package keeper

// Busy reports whether any program still runs, or a daemon that one has left.
// It starts no helper, and errs towards true.
func (k *Keeper) Busy() bool {
	k.mu.Lock()
	started := k.helper != nil
	k.mu.Unlock()
	if !started {
		return false
	}
	c, answer, err := k.ask(request{wish: wishCensus})
	if err != nil {
		return true
	}
	c.Close()
	return answer.Busy
}
