package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/plugin"
)

// maxContinues is how many turns in a row after_turn handlers may add.
const maxContinues = 10

// Run takes what the user typed, a prompt or a bundle's /command, and returns
// when all that follows from it is done. It waits for a running turn, unless the
// command may run at any time. The events say all that the status does, and more.
func (s *Session) Run(ctx context.Context, text string) event.Status {
	if name := commandName(text); name != "" {
		return s.runCommand(ctx, name, strings.TrimSpace(text[1+len(name):]))
	}
	return s.exclusively(ctx, func() event.Status { return s.converse(ctx, prompt{text: text}) })
}

// IsCommand reports whether Run takes text as a /command. A path such as /etc/hosts is none.
func IsCommand(text string) bool { return commandName(text) != "" }

func commandName(text string) string {
	if !strings.HasPrefix(text, "/") {
		return ""
	}
	return strings.TrimSpace(regexp.MustCompile(`^[\w-]+(\s|$)`).FindString(text[1:]))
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

func (s *Session) runCommand(ctx context.Context, name, text string) event.Status {
	command, err := s.findCommand(name)
	if err != nil {
		s.emit(event.CommandEnd{Name: name, Error: hint.Text(err)})
		return event.Failed
	}
	var result plugin.CommandResult
	run := func() event.Status {
		result, err = command.Run(ctx, text)
		if err == nil {
			s.emit(event.CommandEnd{Name: name, Text: result.Text})
			return event.OK
		}
		if ctx.Err() != nil {
			s.emit(event.CommandEnd{Name: name, Error: errInterrupted.Error()})
			return event.Interrupted
		}
		s.emit(event.CommandEnd{Name: name, Error: hint.Text(err)})
		return event.Failed
	}
	var status event.Status
	if command.Anytime {
		status = run()
	} else {
		status = s.exclusively(ctx, run)
	}
	if status != event.OK || result.Prompt == "" {
		return status
	}
	return s.exclusively(ctx, func() event.Status { return s.converse(ctx, prompt{result.Prompt, command.Bundle}) })
}

func (s *Session) findCommand(name string) (plugin.Command, error) {
	var names []string
	for _, command := range s.plugins.Commands() {
		if command.Name == name {
			return command, nil
		}
		names = append(names, command.Name)
	}
	err := errors.New("there is no command /" + name)
	if len(names) == 0 {
		return plugin.Command{}, hint.With(err, "no running bundle has commands; to send this as a prompt, put a space before it")
	}
	return plugin.Command{}, hint.With(err, "the nearest is /%s; to send this as a prompt, put a space before it", hint.Nearest(name, names))
}

// MayOffer reports whether a bundle's card may name the command. One that nobody
// has is let through, since the bundle's own may not have taken effect yet.
func (s *Session) MayOffer(bundle, name string) bool {
	if command, err := s.findCommand(name); err == nil {
		return command.Bundle == bundle
	}
	return IsCommand("/" + name)
}
