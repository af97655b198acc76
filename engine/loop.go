package engine

import (
	"context"
	"time"

	"chi/engine/event"
	"chi/engine/store"
)

// firstClientWithin is how long a new worker waits for whoever started it.
const firstClientWithin = 10 * time.Second

// Run takes what the user typed, a prompt or a /command, and returns when all
// that follows from it is done. It waits for a running turn, unless the command
// may run at any time. The events say all that the status does, and more.
func (s *Session) Run(ctx context.Context, text string) event.Status {
	return s.handle(ctx, store.Input{Text: text, Origin: event.FromUser}).Status
}

// Serve runs what is sent to the session and what wakes it, until ctx ends or it is stopped.
func (s *Session) Serve(ctx context.Context) { s.loop(ctx, func() bool { return true }) }

// Drain runs what has been sent to the session. When it returns, no more is accepted.
func (s *Session) Drain(ctx context.Context) { s.loop(ctx, func() bool { return false }) }

// Work is Serve that also returns once there is nothing left to do or wait for, and no client.
func (s *Session) Work(ctx context.Context) {
	expecting, done := context.WithTimeout(ctx, firstClientWithin)
	defer done()
	context.AfterFunc(expecting, s.inbox.nudge)
	s.loop(ctx, func() bool {
		attached, visited := s.server.Clients()
		return attached > 0 || !s.tasks.Idle() || !visited && expecting.Err() == nil
	})
}

// loop waits for work for as long as stay reports true.
func (s *Session) loop(ctx context.Context, stay func() bool) {
	ctx, done := s.whileAlive(ctx)
	defer done()
	for ctx.Err() == nil {
		staying := stay()
		if input, found := s.inbox.take(func(store.Input) bool { return true }); found {
			s.finish(input, s.handle(ctx, input))
			continue
		}
		if s.wake(ctx) {
			continue
		}
		if !staying && s.inbox.shutIfIdle() {
			return
		}
		select {
		case <-s.inbox.poke:
		case <-ctx.Done():
		}
	}
}

func (i *inbox) shutIfIdle() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	idle := len(i.queue) == 0 && i.running == 0
	i.closed = i.closed || idle
	return idle
}

func (s *Session) finish(input store.Input, result event.Result) {
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	s.inbox.accepted[input.ID] = result
	s.emit(event.InputEnd{InputID: input.ID, Result: result})
}

// runBeside needs the inbox's mutex held.
func (s *Session) runBeside(input store.Input) {
	i := &s.inbox
	i.running++
	i.beside.Go(func() {
		s.finish(input, s.handle(s.life, input))
		i.mu.Lock()
		defer i.mu.Unlock()
		i.running--
		i.nudge()
	})
}

// handle does all that follows from one input.
func (s *Session) handle(ctx context.Context, input store.Input) event.Result {
	s.inbox.heard(input)
	if !isCommand(input) {
		return s.exclusively(ctx, func(ctx context.Context) event.Result { return s.converse(ctx, prompt{Input: input}) })
	}

	var next *prompt
	command := func(ctx context.Context) (result event.Result) {
		if input.ID != "" {
			_ = s.record(store.Entry{Took: input.ID}) // a command needs no log to run
		}
		result, next = s.runCommand(ctx, input)
		return result
	}
	run := s.exclusively
	if s.isAnytime(input) {
		run = s.cancellably
	}
	if result := run(ctx, command); next == nil {
		return result
	}
	return s.exclusively(ctx, func(ctx context.Context) event.Result { return s.converse(ctx, *next) })
}

// exclusively runs work when no turn or other such work is running.
func (s *Session) exclusively(ctx context.Context, work func(context.Context) event.Result) event.Result {
	select {
	case s.inbox.busy <- struct{}{}:
		defer func() { <-s.inbox.busy }()
		return s.cancellably(ctx, work)
	case <-ctx.Done():
	case <-s.life.Done():
	}
	return event.Result{Status: event.Interrupted, Error: errInterrupted.Error()}
}
