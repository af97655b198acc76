package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"chi/engine/event"
	"chi/engine/plain"
	"chi/engine/plugin"
	"chi/engine/store"
	"chi/engine/task"
)

const (
	// maxReminders is how often a one-shot run is told of its outstanding tasks, before they are killed.
	maxReminders = 3
	// sweepAfter keeps the search for other sessions' expired tasks out of short runs.
	sweepAfter = 5 * time.Second
)

// Tasks is the session's background tasks.
func (s *Session) Tasks() *task.Manager { return s.tasks }

func (s *Session) openTasks() {
	s.tasks = task.Open(task.Options{
		Dir: s.Dir(), Cwd: s.Project().Cwd, Home: s.Dirs().Home, Executable: s.options.Executable, Env: s.childEnv,
		Config: s.options.Config.Tasks, Now: s.options.Now, Log: s.Log("tasks"),
		Emit: s.emit, Finished: s.taskFinished, News: s.inbox.nudge, Warn: s.warn,
	})
	s.feeds = append(s.feeds, feed{s.tasks, event.FromTask})
	if s.options.parent == nil {
		sweep := time.AfterFunc(sweepAfter, func() {
			if err := task.Sweep(s.life, s.Dirs().Sessions(), s.options.Config.Tasks, s.options.Now()); err != nil && s.life.Err() == nil {
				s.Log("tasks").Warn("expired tasks were not deleted", "error", err)
			}
		})
		context.AfterFunc(s.life, func() { sweep.Stop() })
	}
}

// taskFinished tells the bundles. One bundle hears nothing of another's tasks.
func (s *Session) taskFinished(finished task.Task) {
	defer s.inbox.nudge() // a worker may have been waiting for this one
	select {
	case <-s.inbox.started:
	case <-s.life.Done():
		return
	}
	ctx, cancel := withLastWords(s.life)
	defer cancel()
	for handler := range s.plugins.Handlers(ctx, plugin.TaskFinished) {
		if finished.Bundle == "" || finished.Bundle == handler.Bundle() {
			handler.Run(ctx, map[string]any{"task": DescribeTask(finished)})
		}
	}
}

// DescribeTask returns a task as scripts see it.
func DescribeTask(t task.Task) map[string]any {
	described := map[string]any{"id": t.ID, "name": t.Name, "status": t.Status, "exitCode": t.ExitCode, "elapsedMs": t.ElapsedMs}
	for key, text := range map[string]string{
		"bundle": t.Bundle, "signal": t.Signal, "killKind": string(t.KillKind), "failureKind": string(t.FailureKind),
		"watchResult": string(t.WatchResult), "error": t.Error,
	} {
		described[key] = nil
		if text != "" {
			described[key] = text
		}
	}
	return described
}

// settle reports whether a one-shot turn must go on for its tasks, since nothing can wake it later.
func (t *turn) settle() bool {
	// In this order, a task that ends meanwhile shows in one or the other.
	reminder, note := t.tasks.Unsettled(), t.tasks.Pending()
	switch {
	case note.Wake && t.inbox.mayWake():
		return true
	case reminder == "" || t.reminders == maxReminders:
		return false
	}
	t.reminders++
	t.inbox.mu.Lock()
	defer t.inbox.mu.Unlock()
	t.inbox.steers = append(t.inbox.steers, store.Input{Text: reminder, Origin: event.FromTask, Literal: true})
	return true
}

// closeTasks kills the live tasks, unless the user only turns to another stored session.
func (s *Session) closeTasks(reason string) {
	defer s.tasks.Close()
	if reason == "resume" && !s.lineage.Scratch {
		return
	}
	var names []string
	for _, killed := range s.tasks.Shutdown() {
		names = append(names, plain.Line(killed.Name, 80)+" ("+killed.ID+")")
	}
	if len(names) > 0 {
		s.warn("the session ended with tasks outstanding, which were killed: " + strings.Join(names, ", "))
	}
}

func (s *Session) killTaskCommand(ctx context.Context, id string) (string, error) {
	if id == "" {
		return "", errors.New("name a task: /async-kill ID")
	}
	_, err := s.tasks.Kill(ctx, "", id)
	return "", err // its end is an event
}

func (s *Session) rerunTaskCommand(ctx context.Context, id string) (string, error) {
	if id == "" {
		return "", errors.New("name a task: /async-rerun ID")
	}
	started, err := s.tasks.Rerun(ctx, id)
	return fmt.Sprintf("Started %s again, as %s.", plain.Line(started.Name, 80), started.ID), err
}

func (s *Session) clearTasksCommand(context.Context, string) (string, error) {
	before := s.tasks.List("")
	count, err := s.tasks.ClearFinished()
	kept := map[string]bool{}
	for _, t := range s.tasks.List("") {
		kept[t.ID] = true
	}
	for _, t := range before {
		if !kept[t.ID] {
			s.emit(event.TaskCleared{ID: t.ID})
		}
	}
	return fmt.Sprintf("Finished tasks dropped: %d.", count), err
}
