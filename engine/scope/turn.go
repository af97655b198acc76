package scope

import (
	"context"
	"errors"
	"sync/atomic"
)

// A Turn is the two contexts of one turn. It is safe for concurrent use.
type Turn struct {
	// Handlers ends when the user cancels. Bundles' handlers run under it.
	Handlers context.Context
	// Work also ends when a bundle stops the turn. Requests, approvals and tools run under it.
	Work context.Context

	halt context.CancelCauseFunc
	// answer is what a tool wants the turn to end with.
	answer *atomic.Pointer[string]
}

type turnKey struct{}

type stop struct{ bundle, reason string }

func (s *stop) Error() string { return "stopped by bundle " + s.bundle + ": " + s.reason }

// NewTurn returns a turn that ends with ctx, or when end is called.
func NewTurn(ctx context.Context) (t Turn, end context.CancelFunc) {
	return newTurn(ctx, new(atomic.Pointer[string]))
}

func newTurn(ctx context.Context, answer *atomic.Pointer[string]) (Turn, context.CancelFunc) {
	var end context.CancelFunc
	t := Turn{answer: answer}
	t.Handlers, end = context.WithCancel(context.WithValue(ctx, turnKey{}, &t))
	t.Work, t.halt = context.WithCancelCause(t.Handlers)
	return t, end
}

// NestedTurn is NewTurn for a call that a bundle makes. If ctx comes from a turn, what stops or finishes the one does the other.
func NestedTurn(ctx context.Context) (Turn, context.CancelFunc) {
	outer, ok := ctx.Value(turnKey{}).(*Turn)
	if !ok {
		return NewTurn(ctx)
	}
	t, end := newTurn(ctx, outer.answer)
	halt := func() { t.halt(context.Cause(outer.Work)) }
	detach := context.AfterFunc(outer.Work, halt)
	if outer.Work.Err() != nil {
		halt()
	}
	return t, func() { detach(); end() }
}

// Finish asks that the turn end with answer, once the calls of this step have run.
func (t Turn) Finish(answer string) { t.answer.Store(&answer) }

// TakeAnswer returns what Finish was last given, once, or nil.
func (t Turn) TakeAnswer() *string { return t.answer.Swap(nil) }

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
