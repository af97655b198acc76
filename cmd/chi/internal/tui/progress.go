package tui

import (
	"cmp"
	"strings"
	"time"

	"chi/cmd/chi/internal/tui/style"
	"chi/cmd/chi/internal/tui/transcript"
	"chi/engine/event"
	"chi/engine/plain"
	"chi/engine/task"
)

const (
	maxWaiting   = 3
	maxShellRows = 10
	spinnerFrame = 100 * time.Millisecond
)

func (a *app) followTurn(e event.Event) {
	switch e := e.(type) {
	case event.TurnStart:
		a.turn, a.doing = cmp.Or(a.turn, a.Now()), "Working"
	case event.TurnEnd:
		a.turn = time.Time{}
	case event.Thinking:
		a.doing = "Thinking"
	case event.Text:
		a.doing = "Writing"
	case event.ToolStart:
		a.doing = transcript.Call(e)
	case event.Message, event.ToolEnd, event.Retry:
		a.doing = "Working"
	}
}

// busy reports whether there is something for Esc to cancel.
func (v *visit) busy() bool { return !v.turn.IsZero() || len(v.waiting) > 0 }

// shellRows is the end of a running !command's output. The whole is printed when it ends.
func (a *app) shellRows() []string {
	text := strings.TrimRight(plain.Clean(a.shellOutput), "\n")
	if text == "" {
		return nil
	}
	latest := strings.Join(style.Tail(strings.Split(text, "\n"), maxShellRows), "\n")
	return style.Prefix("  ", "  ", style.Tail(style.Break(latest, a.width-2), maxShellRows))
}

// progress shows what runs, and the inputs that wait for it.
func (a *app) progress() []string {
	doing, since, waiting := a.doing, a.turn, a.waiting
	switch {
	case !a.busy():
		return nil
	case !a.ready && since.IsZero():
		doing, since = "Loading bundles", waiting[0].since
	case since.IsZero():
		doing, since, waiting = plain.Line(plain.Head(waiting[0].text, 1000), 200), waiting[0].since, waiting[1:]
	}
	lines := a.shellRows()
	if a.question == nil {
		now, frames := a.Now(), []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		spinner := style.Accent.Paint(string(frames[max(now.Sub(since)/spinnerFrame, 0)%time.Duration(len(frames))]))
		notes := style.Dim.Paint(" · " + task.Elapsed(since, time.Time{}, now) + " · esc cancels")
		lines = append(lines, style.Fit(spinner+" "+doing, a.width-style.Width(notes))+notes)
	}
	var queued []string
	for _, input := range waiting {
		queued = append(queued, style.Dim.Paint("  ↳ next: "+plain.Line(plain.Head(input.text, 1000), 500)))
	}
	return append(lines, style.Head(queued, maxWaiting)...)
}
