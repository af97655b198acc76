package engine

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/plugin"
)

// IsCommand reports whether text is a /command. A path such as /etc/hosts is none.
func IsCommand(text string) bool { return commandName(text) != "" }

func commandName(text string) string {
	if !strings.HasPrefix(text, "/") {
		return ""
	}
	return strings.TrimSpace(regexp.MustCompile(`^[\w-]+(\s|$)`).FindString(text[1:]))
}

// ownCommands are chi's, whichever front end they come from.
func (s *Session) ownCommands() []plugin.Command {
	own := func(name, description string, anytime bool, run func(context.Context, string) (string, error)) plugin.Command {
		return plugin.Command{Name: name, Description: description, Anytime: anytime, Run: func(ctx context.Context, text string) (plugin.CommandResult, error) {
			shown, err := run(ctx, text)
			return plugin.CommandResult{Text: shown}, err
		}}
	}
	return []plugin.Command{
		own("reload", "Reload every bundle.", true, s.reloadAll),
	}
}

// Commands returns chi's commands, then the bundles'.
func (s *Session) Commands() []plugin.Command {
	return append(s.ownCommands(), s.plugins.Commands()...)
}

func (s *Session) findCommand(name string) (plugin.Command, error) {
	commands := s.Commands()
	if index := slices.IndexFunc(commands, func(command plugin.Command) bool { return command.Name == name }); index >= 0 {
		return commands[index], nil
	}
	var names []string
	for _, command := range commands {
		names = append(names, command.Name)
	}
	return plugin.Command{}, hint.With(errors.New("there is no command /"+name),
		"the nearest is /%s; to send this as a prompt, put a space before it", hint.Nearest(name, names))
}

// MayOffer reports whether a bundle's card may name the command. One that nobody
// has is let through, since the bundle's own may not have taken effect yet.
func (s *Session) MayOffer(bundle, name string) bool {
	if command, err := s.findCommand(name); err == nil {
		return command.Bundle == bundle
	}
	return IsCommand("/" + name)
}

// runCommand returns how the command ended, and the turn that it asks for, if any.
func (s *Session) runCommand(ctx context.Context, line string) (event.CommandEnd, event.Status, *prompt) {
	s.TakeUpEdits(ctx)
	end, status := event.CommandEnd{Name: commandName(line)}, event.OK
	var result plugin.CommandResult
	command, err := s.findCommand(end.Name)
	if err == nil {
		result, err = command.Run(ctx, strings.TrimSpace(line[1+len(end.Name):]))
	}
	switch {
	case err == nil:
		end.Text = result.Text
	case ctx.Err() != nil:
		end.Error, status = errInterrupted.Error(), event.Interrupted
	default:
		end.Error, status = hint.Text(err), event.Failed
	}
	s.emit(end)
	if err != nil || result.Prompt == "" {
		return end, status, nil
	}
	return end, status, &prompt{result.Prompt, command.Bundle}
}
