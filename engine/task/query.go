package task

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"chi/engine/hint"
	"chi/engine/plain"
)

// List returns the tasks, oldest first.
func (m *Manager) List(bundle string) []Task { return m.snapshots(m.reachable(bundle)) }

// Outstanding returns the tasks that are pending or running, oldest first.
func (m *Manager) Outstanding() []Task {
	return m.snapshots(m.where(func(e *entry) bool { return !e.record.Finished() }))
}

// Wait returns the tasks, in the order of ids, once all are Ready or ctx ends.
// The error is for an unknown id. It never kills.
func (m *Manager) Wait(ctx context.Context, bundle string, ids []string) ([]Task, error) {
	var awaited []*entry
	for _, id := range ids {
		e, err := m.find(bundle, id)
		if err != nil {
			return nil, err
		}
		awaited = append(awaited, e)
	}
	for _, e := range awaited {
		await(ctx, e.ready, e.released)
	}
	return m.snapshots(awaited), nil
}

// Logs returns a task, and a part of its output that is at least as recent.
func (m *Manager) Logs(bundle, id string, part Part) (Task, Excerpt, error) {
	e, err := m.find(bundle, id)
	if err != nil {
		return Task{}, Excerpt{}, err
	}
	task := m.snapshot(e)
	excerpt, err := readExcerpt(task.OutputFile, part)
	return task, excerpt, err
}

// Kill stops a task with kind user, and returns it once it has ended. One that
// had ended already is returned as it is.
func (m *Manager) Kill(ctx context.Context, bundle, id string) (Task, error) {
	e, err := m.find(bundle, id)
	if err != nil {
		return Task{}, err
	}
	e.link.kill(ByUser)
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	await(limited, e.finished, e.released)
	task := m.snapshot(e)
	if !task.Finished() {
		return task, unanswered(ctx, task.ID)
	}
	return task, nil
}

// unanswered is the error for a kill that was asked for, but not seen through.
func unanswered(ctx context.Context, id string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return hint.With(fmt.Errorf("the supervisor of task %s does not answer", id), "it may be suspended, and will kill the task when it goes on")
}

func (m *Manager) find(bundle, id string) (*entry, error) {
	entries := m.reachable(bundle)
	i, err := pick(m.snapshots(entries), id)
	if err != nil {
		return nil, err
	}
	return entries[i], nil
}

// pick returns the index of the task with that id, or else of the latest with that name.
func pick(tasks []Task, id string) (int, error) {
	if i := slices.IndexFunc(tasks, func(t Task) bool { return t.ID == id }); i >= 0 {
		return i, nil
	}
	const listed = 50
	var known []string
	for i, task := range slices.Backward(tasks) {
		if task.Name == id {
			return i, nil
		}
		known = append(known, fmt.Sprintf("%s (%s)", task.ID, plain.Line(task.Name, maxName)))
	}
	err := fmt.Errorf("there is no task %q", plain.Clip(id, 100))
	switch {
	case len(known) == 0:
		return 0, hint.With(err, "there are no tasks")
	case len(known) > listed:
		known = append(known[:listed], fmt.Sprintf("and %d older ones", len(known)-listed))
	}
	return 0, hint.With(err, "the tasks are: %s", strings.Join(known, ", "))
}

func (m *Manager) reachable(bundle string) []*entry {
	return m.where(func(e *entry) bool { return bundle == "" || e.record.Bundle == bundle })
}

// where returns the entries that pass test, which is called with mu held.
func (m *Manager) where(test func(*entry) bool) (found []*entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range m.entries {
		if test(e) {
			found = append(found, e)
		}
	}
	return found
}

func (m *Manager) snapshot(e *entry) Task { return m.snapshots([]*entry{e})[0] }

func (m *Manager) snapshots(entries []*entry) []Task {
	tasks, now := make([]Task, len(entries)), m.options.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, e := range entries {
		tasks[i] = e.folder.snapshot(e.record, now)
	}
	return tasks
}
