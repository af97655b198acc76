// Package rail lists the background tasks above the editor.
package rail

import (
	"fmt"
	"slices"
	"time"

	"chi/cmd/chi/internal/tui/style"
	"chi/engine/event"
	"chi/engine/plain"
	"chi/engine/task"
)

const (
	maxRows = 10
	linger  = 30 * time.Second
)

// A Rail is the live tasks, and those that have just finished. The zero value is empty.
type Rail struct{ tasks []event.Task }

// Apply keeps what e changes.
func (r *Rail) Apply(e event.Event) {
	switch e := e.(type) {
	case event.Task:
		if index := slices.IndexFunc(r.tasks, func(t event.Task) bool { return t.ID == e.ID }); index >= 0 {
			r.tasks[index] = e
		} else {
			r.tasks = append(r.tasks, e)
		}
	case event.TaskCleared:
		r.tasks = slices.DeleteFunc(r.tasks, func(t event.Task) bool { return t.ID == e.ID })
	}
}

func finished(t event.Task) bool { return task.Outcome{Status: task.Status(t.Status)}.Finished() }

// Advance drops the tasks that have lingered enough, and returns how long it is
// until the rail changes by itself, or 0 if it never will.
func (r *Rail) Advance(now time.Time) (next time.Duration) {
	r.tasks = slices.DeleteFunc(r.tasks, func(t event.Task) bool { return finished(t) && now.Sub(t.Ended) >= linger })
	for _, t := range r.tasks {
		wait := linger - now.Sub(t.Ended)
		if !finished(t) {
			if t.Started.IsZero() {
				continue
			}
			wait = time.Second - now.Sub(t.Started)%time.Second
		}
		if next == 0 || wait < next {
			next = wait
		}
	}
	return next
}

// View returns at most height rows, and never more than ten. Finished tasks are the first to give way.
func (r *Rail) View(width, height int, now time.Time) []string {
	height = min(height, maxRows)
	if len(r.tasks) <= height {
		return Rows(r.tasks, width, now)
	} else if height < 1 {
		return nil
	}
	excess := len(r.tasks) - height + 1
	shown := slices.DeleteFunc(slices.Clone(r.tasks), func(t event.Task) bool {
		drop := finished(t) && excess > 0
		if drop {
			excess--
		}
		return drop
	})[:height-1]
	return append(Rows(shown, width, now), style.Fit(style.Dim.Paint(fmt.Sprintf("  … %d more: /async", len(r.tasks)-len(shown))), width))
}

// Rows lays tasks out in columns: name, state, elapsed time and the latest line of output.
func Rows(tasks []event.Task, width int, now time.Time) []string {
	cells, widths := make([][3]string, len(tasks)), [3]int{}
	for i, t := range tasks {
		mark, state, look := describe(t)
		name := plain.Line(t.Name, 200)
		if t.Bundle != "" {
			name = style.Magenta.Paint("["+plain.Line(t.Bundle, 100)+"]") + " " + name
		}
		cells[i] = [3]string{look.Paint(mark) + " " + style.Fit(name, width/3), look.Paint(state), task.Elapsed(t.Started, t.Ended, now)}
		for column, cell := range cells[i] {
			widths[column] = max(widths[column], style.Width(cell))
		}
	}
	rows := make([]string, len(tasks))
	for i, t := range tasks {
		for column, cell := range cells[i] {
			rows[i] += style.Pad(cell, widths[column]+2)
		}
		rows[i] = style.Fit(rows[i]+style.Dim.Paint(plain.Line(t.LastLine, 500)), width)
	}
	return rows
}

func describe(t event.Task) (mark, state string, look style.Style) {
	switch state = plain.Line(t.Status, 20); task.Status(t.Status) {
	case task.Running:
		return "●", state, style.Accent
	case task.Completed:
		return "✓", state, style.Green
	case task.Failed:
		return "✗", state, style.Red
	case task.Killed:
		return "■", state, style.Yellow
	}
	return "○", state, style.Dim
}
