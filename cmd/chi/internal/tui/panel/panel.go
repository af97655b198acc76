// Package panel is /async: a session's tasks, with their details and output.
package panel

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"chi/engine/link"
	"chi/engine/task"
)

const (
	// recent is how long a finished task is listed before it is history.
	recent = 5 * time.Minute
	// outputBytes is how much of the end of a task's output can be scrolled through.
	outputBytes = task.MaxExcerpt
	pageLines   = 10
)

// A Reading is a session's tasks, as they stood at one moment.
type Reading struct {
	Tasks []task.Task // oldest first
	// Output is the latest of the task named OutputOf.
	Output, OutputOf string
	Err              error
}

// Read asks a session for its tasks, and for the output of the task id, or else of the latest.
func Read(ctx context.Context, session *link.Client, id string) Reading {
	tasks, err := session.Tasks(ctx)
	reading := Reading{Tasks: tasks, Err: err}
	index := slices.IndexFunc(tasks, func(t task.Task) bool { return t.ID == id })
	if index < 0 {
		index = len(tasks) - 1
	}
	if index >= 0 {
		output, err := session.TaskOutput(ctx, tasks[index].ID, task.Part{MaxBytes: outputBytes})
		reading.Output, reading.OutputOf, reading.Err = output.Text, tasks[index].ID, err
	}
	return reading
}

// A Panel is the open task panel. The zero value waits for its first Reading.
type Panel struct {
	reading *Reading
	listed  []task.Task // latest first
	chosen  string
	history bool
	// zoomed gives the output the whole panel, and back is how many lines it is scrolled from its end.
	zoomed bool
	back   int
	// doomed is the task whose kill waits for a yes.
	doomed string
	// expecting is true from a rerun until its task is listed, and chosen.
	expecting bool
}

// Show takes in a new reading.
func (p *Panel) Show(reading Reading, now time.Time) {
	first := p.reading == nil
	if p.expecting && len(reading.Tasks) > len(p.reading.Tasks) {
		p.chosen, p.expecting = "", false
	}
	p.reading = &reading
	if p.list(now); first && len(p.listed) == 0 {
		p.history = true
		p.list(now)
	}
}

func (p *Panel) list(now time.Time) {
	p.listed = slices.DeleteFunc(slices.Clone(p.reading.Tasks), func(t task.Task) bool {
		return !p.history && t.Finished() && now.Sub(t.Ended) > recent
	})
	slices.Reverse(p.listed)
	if p.index() < 0 {
		p.choose(0)
	}
}

func (p *Panel) index() int {
	return slices.IndexFunc(p.listed, func(t task.Task) bool { return t.ID == p.chosen })
}

func (p *Panel) choose(index int) {
	if index >= 0 && index < len(p.listed) {
		p.chosen, p.back = p.listed[index].ID, 0
	}
}

// Chosen is the ID of the task whose details are shown.
func (p *Panel) Chosen() string { return p.chosen }

// Running reports whether a task runs, so that the panel goes out of date by itself.
func (p *Panel) Running() bool {
	return slices.ContainsFunc(p.listed, func(t task.Task) bool { return t.Status == task.Running })
}

// Press takes a key. It returns the command for the session that the key asks for, if any, and whether the panel stays open.
func (p *Panel) Press(key tea.KeyPressMsg, now time.Time) (command string, open bool) {
	name, index := key.String(), p.index()
	if doomed := p.doomed; doomed != "" {
		if p.doomed = ""; name == "y" {
			command = "/async-kill " + doomed
		}
		return command, true
	}
	switch {
	case name == "ctrl+c", (name == "esc" || name == "q") && !p.zoomed:
		return "", false
	case name == "h" && p.reading != nil:
		p.history = !p.history
		p.list(now)
	case index < 0:
	case name == "k" && !p.listed[index].Finished():
		p.doomed = p.chosen
	case name == "r" && p.listed[index].Finished():
		command, p.expecting = "/async-rerun "+p.chosen, true
	default:
		p.move(name, index)
	}
	return command, true
}

func (p *Panel) move(key string, index int) {
	step := map[string]int{"up": 1, "down": -1, "pgup": pageLines, "pgdown": -pageLines}[key]
	switch {
	case key == "enter" || key == "esc" || key == "q":
		p.zoomed, p.back = !p.zoomed, 0
	case key == "end":
		p.back = 0
	case p.zoomed:
		p.back = max(p.back+step, 0)
	default:
		p.choose(min(max(index-step, 0), len(p.listed)-1))
	}
}
