package panel

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"chi/cmd/chi/internal/tui/rail"
	"chi/cmd/chi/internal/tui/style"
	"chi/engine/event"
	"chi/engine/plain"
	"chi/engine/task"
)

const (
	maxListRows   = 8
	previewHeight = 8
)

// View returns at most height lines.
func (p *Panel) View(width, height int, now time.Time) []string {
	lines := []string{p.title()}
	if index := p.index(); index >= 0 {
		room := previewHeight
		if p.zoomed {
			room = height
		} else {
			lines = append(append(lines, p.rows(index, width, min(maxListRows, max(height/3, 1)), now)...), "")
		}
		lines = append(lines, details(p.listed[index], now)...)
		lines = append(lines, p.output(width, min(room, height-len(lines)-1))...)
	} else if p.reading != nil {
		lines = append(lines, style.Dim.Paint("  There are no tasks here. The model starts one with async_run."))
	}
	lines = append(lines[:max(min(len(lines), height-1), 0)], p.keys())
	for i, line := range lines {
		lines[i] = style.Fit(line, width)
	}
	return lines
}

func (p *Panel) title() string {
	title := style.Bold.Paint("Tasks")
	if p.reading == nil {
		return title
	}
	note := "with history"
	if older := len(p.reading.Tasks) - len(p.listed); older > 0 {
		note = fmt.Sprint(older, " more in history")
	} else if !p.history || len(p.listed) == 0 {
		note = ""
	}
	if p.reading.Err != nil {
		note = style.Red.Paint(plain.Line(p.reading.Err.Error(), 200))
	}
	return style.Dotted(title, style.Dim.Paint(note))
}

func (p *Panel) rows(index, width, height int, now time.Time) []string {
	first := max(min(index-height/2, len(p.listed)-height), 0)
	var tasks []event.Task
	for _, t := range p.listed[first:min(first+height, len(p.listed))] {
		tasks = append(tasks, event.Task{Name: t.Name, Bundle: t.Bundle, Status: string(t.Status), Started: t.Started, Ended: t.Ended, LastLine: t.LastLine})
	}
	rows := rail.Rows(tasks, width-2, now)
	for i, row := range rows {
		if rows[i] = "  " + row; first+i == index {
			rows[i] = style.Chosen.Paint("› ") + style.Bold.Paint(row)
		}
	}
	if hidden := len(p.listed) - len(rows); hidden > 0 {
		rows = append(rows, style.Dim.Paint("  … "+style.Count(hidden, "other")))
	}
	return rows
}

func details(t task.Task, now time.Time) []string {
	facts := []string{t.ID, string(t.Status), task.Elapsed(t.Started, t.Ended, now), t.Signal, string(t.FailureKind), t.Error}
	if t.ExitCode != nil {
		facts = append(facts, fmt.Sprint("exit ", *t.ExitCode))
	}
	if t.KillKind != "" {
		facts = append(facts, "by "+string(t.KillKind))
	}
	if t.WatchResult != "" {
		facts = append(facts, "watch "+string(t.WatchResult))
	}
	for i, fact := range facts {
		facts[i] = plain.Line(fact, 200)
	}
	field := func(name, value string) string { return style.Dim.Paint(style.Pad("  "+name, 11)) + value }
	return []string{
		field("task", style.Dotted(facts...)),
		field("command", plain.Line(cmp.Or(t.Command, strings.Join(t.Argv, " ")), 1000)),
		field("folder", plain.Line(t.Cwd, 1000)),
	}
}

// output fills height lines, so that the panel holds still while the task writes.
func (p *Panel) output(width, height int) []string {
	if height < 1 {
		return nil
	}
	var lines []string
	if p.reading.OutputOf == p.chosen {
		all := strings.Split(strings.TrimRight(plain.Clean(p.reading.Output), "\n"), "\n")
		p.back = min(p.back, max(len(all)-height, 0))
		text := cmp.Or(strings.Join(style.Tail(all[:len(all)-p.back], height), "\n"), style.Dim.Paint("no output"))
		lines = style.Tail(style.Break(text, width-4), height)
	}
	bar := style.Dim.Paint("  │") + " "
	return style.Prefix(bar, bar, append(lines, make([]string, height-len(lines))...))
}

func (p *Panel) keys() string {
	index := p.index()
	switch {
	case index < 0:
		return style.Dim.Paint("  esc back · h history")
	case p.doomed != "":
		return style.Yellow.Paint("  Kill " + plain.Line(p.listed[index].Name, 20) + "? y kills it, any other key does not")
	}
	keys := "  esc back · k kill"
	if p.listed[index].Finished() {
		keys = "  esc back · r rerun"
	}
	if p.zoomed {
		return style.Dim.Paint(keys + " · ↑↓ scroll · end follow")
	}
	return style.Dim.Paint(keys + " · h history · enter output · ↑↓ move")
}
