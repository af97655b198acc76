package transcript

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"chi/cmd/chi/internal/textview"
	"chi/cmd/chi/internal/tui/style"
	"chi/engine/event"
	"chi/engine/plain"
	"chi/engine/task"
	"chi/engine/tool"
)

const (
	maxDiffLines    = 60
	maxFailureLines = 6
)

// Call names a call and what it acts on, in a line.
func Call(call event.ToolStart) string {
	return strings.TrimSpace(style.Bold.Paint(plain.Line(call.Name, 64)) + " " + plain.Line(plain.Head(subject(call), 2000), 500))
}

// subject returns the tool's summary of a call, or the argument that says most about it, or else them all.
func subject(call event.ToolStart) string {
	var fields map[string]any
	if call.Summary != "" || json.Unmarshal(call.Args, &fields) != nil || len(fields) == 0 {
		return call.Summary
	}
	for _, key := range []string{"command", "path", "url", "query", "pattern", "task", "name", "task_id"} {
		if text, _ := fields[key].(string); text != "" {
			return text
		}
	}
	return string(call.Args)
}

func toolEnd(call event.ToolEnd, width int) []string {
	mark, notes, below := style.Green.Paint("✓"), "", []string(nil)
	switch call.Status {
	case tool.Failed:
		mark = style.Red.Paint("✗")
		below = failure(call.Result, width-4)
	case tool.Denied:
		mark, notes = style.Yellow.Paint("⊘"), style.Yellow.Paint("denied")
		below = style.Wrap(style.Dim.Paint(plain.Line(textview.Refusal(call), 500)), width-4)
	case tool.Interrupted:
		mark, notes = style.Yellow.Paint("■"), style.Yellow.Paint("interrupted")
	}
	if len(call.Images) > 0 {
		notes = style.Dim.Paint(style.Count(len(call.Images), "image"))
	}
	if call.Diff != "" {
		hunks, added, removed := style.Diff(plain.Clean(call.Diff))
		notes = style.Green.Paint(fmt.Sprint("+", added)) + " " + style.Red.Paint(fmt.Sprint("-", removed))
		for _, line := range style.Head(hunks, maxDiffLines) {
			below = append(below, style.Head(style.Break(line, width-4), 3)...)
		}
	}
	if note := call.Note(); note != "" {
		notes = style.Dotted(notes, style.Dim.Paint(note))
	}
	if call.Index > 0 || call.DurationMs > 0 { // a replayed call may have no time
		notes = style.Dotted(notes, style.Dim.Paint(duration(time.Duration(call.DurationMs)*time.Millisecond)))
	}
	line := style.Dotted(style.Fit(mark+" "+Call(call.ToolStart), width-style.Width(notes)-3), notes)
	bar := style.Dim.Paint("  │") + " "
	return append([]string{line}, style.Prefix(bar, bar, below)...)
}

// failure is the end of a result, where the error is.
func failure(result string, width int) []string {
	var lines []string
	for line := range strings.Lines(plain.Tail(plain.Clean(result), 2000)) {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, style.Wrap(style.Dim.Paint(strings.TrimRight(line, "\n")), width)...)
		}
	}
	return style.Tail(lines, maxFailureLines)
}

func duration(span time.Duration) string {
	switch {
	case span < time.Second:
		return fmt.Sprintf("%dms", span.Milliseconds())
	case span < time.Minute:
		return fmt.Sprintf("%.1fs", span.Seconds())
	}
	began := time.Unix(0, 0)
	return task.Elapsed(began, began.Add(span), began)
}
