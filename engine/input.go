package engine

import (
	"context"
	"fmt"

	"chi/engine/event"
)

// maxContinues is how many turns in a row after_turn handlers may add.
const maxContinues = 10

// Run takes what the user typed, a prompt or a bundle's /command, and returns
// when all that follows from it is done. It waits for a running turn, unless the
// command may run at any time. The events say all that the status does, and more.
func (s *Session) Run(ctx context.Context, text string) event.Status {
	next, status := &prompt{text: text}, event.OK
	if IsCommand(text) {
		run := func() event.Status {
			_, status, next = s.runCommand(ctx, text)
			return status
		}
		if command, _ := s.findCommand(commandName(text)); command.Anytime {
			status = run()
		} else {
			status = s.exclusively(ctx, run)
		}
	}
	if status != event.OK || next == nil {
		return status
	}
	return s.exclusively(ctx, func() event.Status { return s.converse(ctx, *next) })
}

func (s *Session) exclusively(ctx context.Context, work func() event.Status) event.Status {
	select {
	case s.busy <- struct{}{}:
		defer func() { <-s.busy }()
		return work()
	case <-ctx.Done():
		return event.Interrupted
	}
}

// A prompt starts a turn.
type prompt struct {
	text string
	// bundle is the author, or "" for the user.
	bundle string
}

// converse runs a turn, and those that handlers ask to follow it.
func (s *Session) converse(ctx context.Context, next prompt) event.Status {
	for continues := 0; ; continues++ {
		status, followUp := s.runTurn(ctx, next)
		switch {
		case followUp == nil:
			return status
		case continues == maxContinues:
			s.emit(Notice(followUp.bundle, event.Warn, fmt.Sprintf("continue was ignored: %d turns in a row is the limit", maxContinues)))
			return status
		}
		next = *followUp
	}
}
