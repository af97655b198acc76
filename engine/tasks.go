package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"chi/engine/event"
	"chi/engine/hint"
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
		Config: s.options.Config.Tasks, Now: s.options.Now, Log: s.Log("tasks"), StandIn: s.options.TaskStandIn,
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
func (s *Session) taskFinished(ctx context.Context, finished task.Task) {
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

// awaitsTasks reports whether a one-shot turn must go on for its tasks, since nothing can wake it later.
func (t *turn) awaitsTasks() bool {
	// In this order, a task that ends meanwhile shows in one or the other.
	reminder, note := t.tasks.Unsettled(), t.tasks.Pending()
	switch {
	case note.Wake && t.inbox.mayWake():
		return true
	case reminder == "" || t.reminders == maxReminders:
		return false
	}
	t.reminders++
	t.reminder = reminder
	return true
}

// endTasks kills the live tasks, unless the user only turns to another stored
// session, and lets the bundles hear of those that have ended.
func (s *Session) endTasks(ctx context.Context, reason string) {
	if reason != "resume" || s.lineage.Scratch {
		var killing sync.WaitGroup
		for _, id := range s.crashedDelegates() {
			killing.Go(func() {
				if err := task.Shutdown(context.WithoutCancel(ctx), filepath.Join(s.Dirs().Sessions(), id)); err != nil {
					s.warn(hint.Text(err))
				}
			})
		}
		var names []string
		for _, killed := range s.tasks.Shutdown() {
			names = append(names, taskLabel(killed))
		}
		if killing.Wait(); len(names) > 0 {
			s.warn("the session ended with tasks outstanding, which were killed: " + strings.Join(names, ", "))
		}
	}
	ctx, cancel := withLastWords(ctx)
	defer cancel()
	s.tasks.AwaitAnnouncements(ctx)
}

// crashedDelegates returns those that may have left tasks behind, which nobody will adopt.
func (s *Session) crashedDelegates() []string {
	if s.startReason != "resume" || len(s.Children()) == 0 {
		return nil
	}
	sessions, _ := store.List(s.Dirs().Sessions()) // those that can be read will do
	family := []string{s.ID()}
	for i := 0; i < len(family); i++ {
		for _, other := range sessions {
			if other.Kind == store.Delegate && other.Parent == family[i] && !other.Live && !slices.Contains(family, other.ID) {
				family = append(family, other.ID)
			}
		}
	}
	return family[1:]
}

func taskLabel(t task.Task) string { return plain.Line(t.Name, 80) + " (" + t.ID + ")" }
