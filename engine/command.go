package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/plugin"
	"chi/engine/script/wire"
	"chi/engine/store"
)

// IsCommand reports whether text is a /command. A path such as /etc/hosts is none.
func IsCommand(text string) bool { return commandName(text) != "" }

func commandName(text string) string {
	name, isSlashed := strings.CutPrefix(text, "/")
	if end := strings.IndexAny(name, " \t\n\f\r"); end >= 0 {
		name = name[:end]
	}
	if !isSlashed || !wire.ValidName(name) {
		return ""
	}
	return name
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
		own("compact", "Summarise the conversation so far, to make room: /compact [what to keep].", false, s.compactCommand),
		own("model", "Show or change the model: /model [HOST:MODEL].", true, s.modelCommand),
		own("thinking", "Show or change how hard the model thinks: /thinking [off|low|medium|high].", true, s.thinkingCommand),
		own("toolkit", "Show or change the toolkit: /toolkit [NAME|all].", true, s.toolkitCommand),
		own("async-kill", "Kill a background task: /async-kill ID.", true, s.killTaskCommand),
		own("async-rerun", "Start a finished task again: /async-rerun ID.", true, s.rerunTaskCommand),
		own("async-clear", "Drop the finished tasks.", true, s.clearTasksCommand),
		own("context", "List the attached context.", true, s.contextCommand),
		own("guardrails", "List the rules, and the approvals that hold here.", true, s.guardrailsCommand),
		own("bundles", "List the bundles, with their state, permissions and last error.", true, s.bundlesCommand),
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
	return plugin.Command{}, hint.With(errors.New("there is no command /"+name), "%s", s.commandRemedy(name, names))
}

// MayOffer reports whether a bundle's card may name the command. One that nobody
// has is let through, since the bundle's own may not have taken effect yet.
func (s *Session) MayOffer(bundle, name string) bool {
	if command, err := s.findCommand(name); err == nil {
		return command.Bundle == bundle
	}
	return IsCommand("/"+name) && !slices.Contains(TerminalCommands(), name)
}

// runCommand returns how the command ended, and the turn that it asks for, if any.
func (s *Session) runCommand(ctx context.Context, input store.Input) (event.Result, *prompt) {
	if isUserShell(input) {
		return s.runUserShell(ctx, input), nil
	}
	s.TakeUpEdits(ctx)
	name := commandName(input.Text)
	var returned plugin.CommandResult
	command, err := s.findCommand(name)
	if err == nil {
		returned, err = command.Run(ctx, strings.TrimSpace(input.Text[1+len(name):]))
	}
	result := commandResult(ctx, err)
	if err == nil {
		result.Answer = returned.Text
	}
	s.emit(event.CommandEnd{Name: name, Text: result.Answer, Error: result.Error, InputID: input.ID})
	if err != nil || returned.Prompt == "" {
		return result, nil
	}
	return result, &prompt{Input: store.Input{ID: input.ID, Text: returned.Prompt, Origin: event.FromPlugin, Bundle: command.Bundle}}
}

// commandResult says how a command that ran under ctx ended.
func commandResult(ctx context.Context, err error) event.Result {
	switch {
	case err == nil:
		return event.Result{Status: event.OK}
	case ctx.Err() != nil:
		return event.Result{Status: event.Interrupted, Error: errInterrupted.Error()}
	}
	return event.Result{Status: event.Failed, Error: hint.Text(err)}
}

// isAnytime reports whether input is a command that may run beside a turn.
func (s *Session) isAnytime(input store.Input) bool {
	if !isCommand(input) {
		return false
	}
	command, _ := s.findCommand(commandName(input.Text))
	return command.Anytime
}

// isCommand is false for whatever a bundle sends.
func isCommand(input store.Input) bool {
	return isUserShell(input) || !input.Literal && input.Origin != event.FromPlugin && IsCommand(input.Text)
}
