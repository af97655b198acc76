package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"chi/engine/bundle"
	"chi/engine/task"
)

func (s *Session) killTaskCommand(ctx context.Context, id string) (string, error) {
	if id == "" {
		return "", errors.New("name a task: /async-kill ID")
	}
	ended, err := s.tasks.Kill(ctx, "", id)
	switch {
	case err != nil:
		return "", err
	case ended.KillKind != task.ByUser:
		return "It had ended already: " + task.Line(ended), nil
	}
	return "Killed " + taskLabel(ended) + ".", nil
}

func (s *Session) rerunTaskCommand(ctx context.Context, id string) (string, error) {
	if id == "" {
		return "", errors.New("name a task: /async-rerun ID")
	}
	earlier, err := task.Find(s.tasks.List(""), id)
	if err == nil && earlier.Bundle != "" {
		err = s.verifyOwner(earlier)
	}
	if err != nil {
		return "", err
	}
	started, err := s.tasks.Rerun(ctx, earlier.ID)
	if err != nil {
		return "", err
	}
	return "Started again: " + taskLabel(started) + ".", nil
}

// verifyOwner makes sure that a bundle's task would run the scripts that were installed.
func (s *Session) verifyOwner(t task.Task) error {
	entries := s.Bundles()
	i := slices.IndexFunc(entries, func(entry bundle.Entry) bool { return entry.Name == t.Bundle && entry.Bundle != nil })
	if i < 0 {
		return fmt.Errorf("task %s belongs to the bundle %q, which is not active", t.ID, t.Bundle)
	}
	return entries[i].Bundle.VerifyScripts()
}

func (s *Session) clearTasksCommand(context.Context, string) (string, error) {
	count, err := s.tasks.ClearFinished()
	text := fmt.Sprintf("Finished tasks dropped: %d.", count)
	if slices.ContainsFunc(s.tasks.List(""), task.Task.Finished) {
		text += " Those that the model has yet to be told of are kept."
	}
	return text, err
}
