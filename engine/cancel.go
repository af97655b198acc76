package engine

import (
	"context"
	"time"

	"chi/engine/event"
	"chi/engine/store"
)

// Cancel interrupts the running turn and commands.
func (s *Session) Cancel() {
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	for cancel := range s.inbox.cancels {
		(*cancel)()
	}
}

// Stop cancels all that runs and drops all that waits. Run and the loops return, and Close must follow.
func (s *Session) Stop() {
	s.inbox.shut()
	s.end()
	for {
		input, found := s.inbox.take(func(store.Input) bool { return true })
		if !found {
			return
		}
		_ = s.record(store.Entry{Took: input.ID}) // at worst it runs when the session is resumed
		s.finish(input, event.Result{Status: event.Interrupted, Error: "the session was stopped"})
	}
}

// whileAlive returns a context that also ends with the session.
func (s *Session) whileAlive(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(s.life, cancel)
	if s.life.Err() != nil {
		cancel()
	}
	return ctx, func() { detach(); cancel() }
}

// cancellable returns a context that Cancel ends, as does the session's end.
func (s *Session) cancellable(ctx context.Context) (context.Context, func()) {
	ctx, cancel := s.whileAlive(ctx)
	i := &s.inbox
	i.mu.Lock()
	defer i.mu.Unlock()
	i.cancels[&cancel] = true
	return ctx, func() {
		cancel()
		i.mu.Lock()
		defer i.mu.Unlock()
		delete(i.cancels, &cancel)
	}
}

func (s *Session) cancellably(ctx context.Context, work func(context.Context) event.Result) event.Result {
	ctx, done := s.cancellable(ctx)
	defer done()
	return work(ctx)
}

// withLastWords returns a context for handlers that hear of an ending. It
// outlasts ctx by just enough for a healthy one to run.
func withLastWords(ctx context.Context) (context.Context, context.CancelFunc) {
	const grace = 100 * time.Millisecond
	brief, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return brief, func() { stop(); cancel() }
}
