package checkpoint

import (
	"context"

	"chi/engine/checkpoint/change"
)

// Since returns a function that lists what the running turn has changed from now on. It
// reports false if there may be more, because a call still runs or a checkpoint failed.
func (r *Recorder) Since() func(context.Context) (files []change.FileDiff, complete bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settleIfIdle()
	if !r.recording {
		return func(context.Context) ([]change.FileDiff, bool) { return nil, false }
	}
	t, known := r.turn, len(r.turn.all.Changes)
	return func(ctx context.Context) ([]change.FileDiff, bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.settleIfIdle()
		store := r.store()
		defer store.Close()
		files, err := store.Diff(ctx, t.all.Changes[known:], r.options.root())
		return files, err == nil && r.calls == 0 && r.failure == "" && !r.unscannable
	}
}
