package scope

import (
	"context"
	"errors"
)

// A Turn is the two contexts of one turn. It is safe for concurrent use.
type Turn struct {
	// Handlers ends when the user cancels. Bundles' handlers run under it.
	Handlers context.Context
	// Work also ends when a bundle stops the turn. Requests, approvals and tools run under it.
	Work context.Context

	halt context.CancelCauseFunc
}

type stop struct{ bundle, reason string }

func (s *stop) Error() string { return "stopped by bundle " + s.bundle + ": " + s.reason }

// NewTurn returns a turn that ends with ctx, or when end is called.
func NewTurn(ctx context.Context) (t Turn, end context.CancelFunc) {
	t.Handlers, end = context.WithCancel(ctx)
	t.Work, t.halt = context.WithCancelCause(t.Handlers)
	return t, end
}

// Stop ends the turn's work for a bundle. Running handlers, and that bundle's own tool, are left to finish.
func (t Turn) Stop(bundle, reason string) { t.halt(&stop{bundle, reason}) }

// Stopped returns the reason if a bundle has stopped the turn, and otherwise nil.
func (t Turn) Stopped() error {
	if stopped, ok := errors.AsType[*stop](context.Cause(t.Work)); ok {
		return stopped
	}
	return nil
}

// ForTool returns the context for a tool of that bundle. It ends with Work, unless that very bundle stopped the turn.
func (t Turn) ForTool(bundle string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(t.Handlers)
	detach := context.AfterFunc(t.Work, func() {
		if stopped, ok := errors.AsType[*stop](context.Cause(t.Work)); !ok || stopped.bundle != bundle {
			cancel()
		}
	})
	return ctx, func() { detach(); cancel() }
}
