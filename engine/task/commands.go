package task

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"chi/engine/command"
	"chi/engine/plain"
)

// Commands returns the user's /async commands. verify is asked before a bundle's task runs again.
func (m *Manager) Commands(verify func(bundle string) error) []command.Command {
	return []command.Command{
		command.Anytime("async-kill", "Kill a background task: /async-kill ID.", m.killCommand),
		command.Anytime("async-rerun", "Start a finished task again: /async-rerun ID.", func(ctx context.Context, id string) (string, error) {
			return m.rerunCommand(ctx, id, verify)
		}),
		command.Anytime("async-clear", "Drop the finished tasks.", m.clearCommand),
	}
}

// Label names the task for the user.
func (t Task) Label() string { return plain.Line(t.Name, 80) + " (" + t.ID + ")" }

func (m *Manager) killCommand(ctx context.Context, id string) (string, error) {
	if id == "" {
		return "", errors.New("name a task: /async-kill ID")
	}
	ended, err := m.Kill(ctx, "", id)
	switch {
	case err != nil:
		return "", err
	case ended.KillKind != ByUser:
		return "It had ended already: " + Line(ended), nil
	}
	return "Killed " + ended.Label() + ".", nil
}

func (m *Manager) rerunCommand(ctx context.Context, id string, verify func(bundle string) error) (string, error) {
	if id == "" {
		return "", errors.New("name a task: /async-rerun ID")
	}
	earlier, err := Find(m.List(""), id)
	if err != nil {
		return "", err
	}
	if earlier.Bundle != "" {
		if err := verify(earlier.Bundle); err != nil {
			return "", fmt.Errorf("task %s: %w", earlier.ID, err)
		}
	}
	started, err := m.Rerun(ctx, earlier.ID)
	if err != nil {
		return "", err
	}
	return "Started again: " + started.Label() + ".", nil
}

func (m *Manager) clearCommand(context.Context, string) (string, error) {
	count, err := m.ClearFinished()
	text := fmt.Sprintf("Finished tasks dropped: %d.", count)
	if slices.ContainsFunc(m.List(""), Task.Finished) {
		text += " Those that the model has yet to be told of are kept."
	}
	return text, err
}
