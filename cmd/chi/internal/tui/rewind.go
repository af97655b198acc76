package tui

import (
	"cmp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"chi/cmd/chi/internal/tui/picker"
	"chi/cmd/chi/internal/tui/style"
	"chi/engine/checkpoint"
	"chi/engine/event"
	"chi/engine/plain"
)

const rewindTip = "Press Esc again to rewind to an earlier prompt."

// rewind offers the earlier prompts.
func (a *app) rewind(string) tea.Cmd {
	switch {
	case a.Origin != event.FromUser:
		return a.send("/rewind", false)
	case !a.turn.IsZero():
		a.fail(checkpoint.ErrRunning)
		return nil
	}
	client := a.session.Client
	return later(a, func() ([]checkpoint.Point, error) { return client.RewindPoints(a.ctx) }, func(points []checkpoint.Point) tea.Cmd {
		if len(points) == 0 {
			a.tip = "There is no earlier prompt to rewind to."
			return nil
		}
		var items []picker.Item
		for _, point := range points {
			detail := ago(a.Now().Sub(point.Time)) // in few words, since the filter reads them too
			if point.Left {
				detail += " · " + point.Detail()
			} else if point.Files > 0 {
				detail += " · " + style.Count(point.Files, "file")
			}
			items = append(items, picker.Item{Label: cmp.Or(plain.Line(point.Prompt, 200), "(empty)"), Detail: detail, Value: point.ID})
		}
		a.choice = &choice{picker.New("Rewind to before", items), func(id string) tea.Cmd {
			return a.chooseScope(points[slices.IndexFunc(points, func(point checkpoint.Point) bool { return point.ID == id })])
		}}
		return nil
	})
}

// chooseScope asks what to restore, unless there is only the conversation.
func (a *app) chooseScope(point checkpoint.Point) tea.Cmd {
	if point.Files == 0 {
		return a.rewindTo(point, checkpoint.Conversation)
	}
	items := []picker.Item{
		{Label: "The files and the conversation", Detail: point.Detail(), Value: string(checkpoint.Both)},
		{Label: "Only the conversation", Detail: "the files stay as they are", Value: string(checkpoint.Conversation)},
		{Label: "Only the files", Detail: "the model is told", Value: string(checkpoint.Files)},
	}
	a.choice = &choice{picker.New("What should go back?", items), func(scope string) tea.Cmd { return a.rewindTo(point, checkpoint.Scope(scope)) }}
	return nil
}

func (a *app) rewindTo(point checkpoint.Point, scope checkpoint.Scope) tea.Cmd {
	client := a.session.Client
	var report checkpoint.Report
	rewind := a.inOrder(func() (err error) {
		report, err = client.Rewind(a.ctx, point.ID, scope)
		return err
	})
	return later(a, func() (string, error) {
		err := rewind()
		return report.Draft, err
	}, func(prompt string) tea.Cmd {
		if prompt != "" {
			a.takeBack(prompt)
		}
		return nil
	})
}
