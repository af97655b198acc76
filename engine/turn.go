package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/plugin"
	"chi/engine/store"
)

var errInterrupted = errors.New("interrupted")

// A stop is a bundle's reason to end the turn.
type stop struct{ bundle, reason string }

func (s *stop) Error() string { return "stopped by bundle " + s.bundle + ": " + s.reason }

// A turn is the work from one prompt to the model's last word on it.
type turn struct {
	*Session
	// ctx ends when the user cancels. Handlers run under it.
	ctx    context.Context
	cancel context.CancelFunc
	// work also ends when a bundle stops the turn. Requests, approvals and tools run under it.
	work context.Context
	halt context.CancelCauseFunc

	answer string
	spent  model.Usage
}

// Cancel interrupts the running turn, if there is one.
func (s *Session) Cancel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != nil {
		s.turn.cancel()
	}
}

// StopTurn ends the running turn for a bundle, if there is one. Handlers that
// are running, and that bundle's own tool, are left to finish.
func (s *Session) StopTurn(bundle, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != nil {
		s.turn.halt(&stop{bundle, cmp.Or(plain.Line(reason, 500), "no reason given")})
	}
}

func (s *Session) newTurn(ctx context.Context) *turn {
	t := &turn{Session: s}
	t.ctx, t.cancel = context.WithCancel(ctx)
	t.work, t.halt = context.WithCancelCause(t.ctx)
	return t
}

func (s *Session) setTurn(t *turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn = t
}

// runTurn returns how the turn ended, and the prompt that a handler wants to continue with.
func (s *Session) runTurn(ctx context.Context, p prompt) (event.Status, *prompt) {
	t := s.newTurn(ctx)
	defer t.cancel()
	s.setTurn(t)
	defer s.setTurn(nil)

	start := event.TurnStart{Prompt: p.text, Origin: event.FromUser}
	if p.bundle != "" {
		start.Origin = event.FromPlugin
	}
	err := s.recordUser(p.bundle, p.text)
	s.emit(start)
	if err == nil {
		s.TakeUpEdits(t.ctx)
		s.plugins.Fire(t.ctx, plugin.BeforeTurn, start)
		err = t.steps()
	}
	end := t.conclude(err)
	return end.Status, t.afterTurn(start, end)
}

func (t *turn) steps() error {
	limit := t.options.Config.MaxSteps
	for step := 1; step <= limit; step++ {
		calls, err := t.generate(step)
		if err != nil {
			return err
		}
		// Every call gets a result, even after a cancellation, or no later request would be valid.
		for _, call := range calls {
			if err := t.runCall(call); err != nil {
				return err
			}
		}
		if stopped, ok := errors.AsType[*stop](context.Cause(t.work)); ok {
			return stopped
		}
		if len(calls) == 0 {
			return nil
		}
	}
	return hint.With(fmt.Errorf("the turn reached its limit of %d steps", limit), "raise max_steps in config.yml, or ask for less at once")
}

// conclude closes the turn in the log, and then tells the front end.
func (t *turn) conclude(err error) event.TurnEnd {
	end := event.TurnEnd{Status: event.OK, Answer: t.answer, Usage: t.spent}
	stopped, wasStopped := errors.AsType[*stop](context.Cause(t.work))
	switch {
	case t.ctx.Err() != nil && err != nil:
		end.Status, end.Error = event.Interrupted, errInterrupted.Error()
	case wasStopped:
		end.Status, end.Error = event.Stopped, stopped.Error()
	case err != nil:
		end.Status, end.Error = event.Failed, hint.Text(err)
	}
	if err := cmp.Or(t.record(store.Entry{TurnEnd: end.Status}), t.journal.Sync()); err != nil && end.Status != event.Failed {
		end.Status, end.Error = event.Failed, hint.Text(err)
	}
	t.Log("turn").Info("turn ended", "status", end.Status, "error", end.Error)
	t.emit(end)
	return end
}

// afterTurn runs the handlers. None can continue a turn that was stopped or interrupted.
func (t *turn) afterTurn(start event.TurnStart, end event.TurnEnd) *prompt {
	ctx, cancel := withLastWords(t.ctx)
	defer cancel()
	payload := map[string]any{"prompt": start.Prompt, "origin": start.Origin, "answer": end.Answer, "status": end.Status}
	var next *prompt
	for handler := range t.plugins.Handlers(ctx, plugin.AfterTurn) {
		for _, effect := range handler.Run(ctx, payload) {
			switch {
			case effect.Action != "continue" || strings.TrimSpace(effect.Text) == "":
			case next == nil:
				next = &prompt{effect.Text, handler.Bundle()}
			default: // one turn follows, and reads the others' words as steers
				_ = t.Steer(handler.Bundle(), effect.Text)
			}
		}
	}
	if t.work.Err() != nil {
		return nil
	}
	return next
}
