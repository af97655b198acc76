package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"chi/cmd/chi/internal/tui/picker"
	"chi/engine/model/catalogue"
	"chi/engine/plain"
)

// pickModel is /model without a name. If there is nothing to pick from, the session answers it.
func (a *app) pickModel() tea.Cmd {
	client := a.session.Client
	return later(a, func() ([]catalogue.Entry, error) { return client.Models(a.ctx) }, func(entries []catalogue.Entry) tea.Cmd {
		if len(entries) == 0 {
			return a.send("/model", false)
		}
		current := a.status.State.Model
		items := make([]picker.Item, len(entries))
		for i, entry := range entries {
			items[i] = picker.Item{Label: plain.Line(entry.Name, 200), Detail: describeModel(entry, entry.Name == current), Value: entry.Name}
		}
		models := picker.New("Models", items)
		models.Index = max(slices.IndexFunc(items, func(item picker.Item) bool { return item.Value == current }), 0)
		a.choice = &choice{models, func(name string) tea.Cmd { return a.send("/model "+name, false) }}
		return nil
	})
}

func describeModel(entry catalogue.Entry, current bool) string {
	var parts []string
	if current {
		parts = append(parts, "current")
	}
	if entry.Window > 0 {
		parts = append(parts, entry.WindowText()+" tokens")
	}
	if price := entry.Price; price != nil {
		parts = append(parts, catalogue.Dollars(price.Input)+" in, "+catalogue.Dollars(price.Output)+" out")
	}
	return strings.Join(parts, " · ")
}
