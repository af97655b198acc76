package inbox

import (
	"context"
	"errors"

	"chi/engine/event"
	"chi/engine/scope"
)

// Work is something that the user can cancel.
type Work func(context.Context) event.Result

// Life ends when the inbox is stopped or closed, and all work with it.
func (i *Inbox) Life() context.Context { return i.life }

// Exclusively runs work once no other exclusive work runs. A turn is such work.
func (i *Inbox) Exclusively(ctx context.Context, work Work) event.Result {
	select {
	case i.busy <- struct{}{}:
		defer func() { <-i.busy }()
		return i.Beside(ctx, work)
	case <-ctx.Done():
	case <-i.life.Done():
	}
	return event.Ended(event.Interrupted, event.ErrInterrupted)
}

// Beside runs work at once, whatever else runs.
func (i *Inbox) Beside(ctx context.Context, work Work) event.Result {
	ctx, cancel := scope.Within(ctx, i.life)
	defer cancel()
	i.mu.Lock()
	i.cancels[&cancel] = true
	i.mu.Unlock()
	defer func() {
		i.mu.Lock()
		defer i.mu.Unlock()
		delete(i.cancels, &cancel)
	}()
	return work(ctx)
}

// Cancel interrupts the work that is running.
func (i *Inbox) Cancel() {
	i.mu.Lock()
	defer i.mu.Unlock()
	for cancel := range i.cancels {
		(*cancel)()
	}
}

// ShutIfIdle refuses all later inputs, unless one still waits or runs. It reports whether it did.
func (i *Inbox) ShutIfIdle() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	idle := len(i.queue) == 0 && i.running == 0
	i.closed = i.closed || idle
	return idle
}

// Stop cancels all that runs, and drops all that waits.
func (i *Inbox) Stop() {
	i.shut()
	for input, found := i.Next(); found; input, found = i.Next() {
		_ = i.journal.Took(input.ID) // at worst it runs when the session is resumed
		i.Finish(input, event.Ended(event.Interrupted, errors.New("the session was stopped")))
	}
}

// Close cancels all that runs, and waits for it. What waits stays in the journal.
func (i *Inbox) Close() {
	i.shut()
	i.beside.Wait()
	i.busy <- struct{}{}
}

// shut cancels the work before it ends Life. Otherwise a turn could see its
// question withdrawn, and send another request before its own context had ended.
func (i *Inbox) shut() {
	i.mu.Lock()
	i.closed = true
	for cancel := range i.cancels {
		(*cancel)()
	}
	i.end()
	i.mu.Unlock()
	i.logging.Wait()
}
