package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/plugin"
	"chi/engine/store"
)

// maxContinues is how many turns in a row after_turn handlers may add.
const maxContinues = 10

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

	prompt prompt
	answer string
	spent  model.Usage
	// reminder lists outstanding tasks, for the next step.
	reminder string
	// children counts the delegates that the turn has started.
	children atomic.Int32
}

// StopTurn ends the running turn for a bundle, if there is one. Handlers that
// are running, and that bundle's own tool, are left to finish.
func (s *Session) StopTurn(bundle, reason string) {
	if t := s.inbox.turn.Load(); t != nil {
		t.halt(&stop{bundle, cmp.Or(plain.Line(reason, 500), "no reason given")})
	}
}

func (s *Session) newTurn(ctx context.Context) *turn {
	t := &turn{Session: s}
	t.ctx, t.cancel = context.WithCancel(ctx)
	t.work, t.halt = context.WithCancelCause(t.ctx)
	return t
}

// converse runs a turn, and those that handlers ask to follow it.
func (s *Session) converse(ctx context.Context, next prompt) event.Result {
	for continues := 0; ; continues++ {
		result, followUp := s.runTurn(ctx, next)
		switch {
		case followUp == nil:
			return result
		case continues == maxContinues:
			s.emit(Notice(followUp.Bundle, event.Warn, fmt.Sprintf("continue was ignored: %d turns in a row is the limit", maxContinues)))
			return result
		}
		next = *followUp
	}
}

// runTurn returns how the turn ended, and the prompt that a handler wants to continue with.
func (s *Session) runTurn(ctx context.Context, p prompt) (event.Result, *prompt) {
	t := s.newTurn(ctx)
	defer t.cancel()
	t.prompt = p
	s.inbox.turn.Store(t)
	defer s.inbox.turn.Store(nil)

	start := event.TurnStart{Prompt: p.Text, Origin: p.Origin, Bundle: p.Bundle, InputID: p.ID}
	err := s.recordPrompt(p)
	s.emit(start)
	if err == nil {
		s.TakeUpEdits(t.ctx)
		s.plugins.Fire(t.ctx, plugin.BeforeTurn, map[string]any{"prompt": p.Text, "origin": p.Origin})
		err = t.steps()
	}
	result := t.conclude(err)
	return result, t.afterTurn(start, result)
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
		if len(calls) == 0 && (step == limit || !t.hasMoreToRead()) {
			return nil
		}
	}
	return hint.With(fmt.Errorf("the turn reached its limit of %d steps", limit), "raise max_steps in config.yml, or ask for less at once")
}

// conclude closes the turn in the log, and then tells the front end.
func (t *turn) conclude(err error) event.Result {
	end := event.Result{Status: event.OK, Answer: t.answer}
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
	t.emit(event.TurnEnd{Result: end, Usage: t.spent})
	return end
}

// afterTurn runs the handlers. None can continue a turn that was stopped or interrupted.
func (t *turn) afterTurn(start event.TurnStart, end event.Result) *prompt {
	ctx, cancel := withLastWords(t.ctx)
	defer cancel()
	payload := map[string]any{"prompt": start.Prompt, "origin": start.Origin, "answer": end.Answer, "status": end.Status}
	var next *prompt
	for handler := range t.plugins.Handlers(ctx, plugin.AfterTurn) {
		for _, effect := range handler.Run(ctx, payload) {
			switch {
			case effect.Action != "continue" || strings.TrimSpace(effect.Text) == "":
			case next == nil:
				next = &prompt{Input: store.Input{ID: start.InputID, Text: effect.Text, Origin: event.FromPlugin, Bundle: handler.Bundle()}}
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
