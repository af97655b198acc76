package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"chi/cmd/chi/internal/tui/editor"
	"chi/engine/event"
	"chi/engine/hint"
)

func (a *app) loadHistory() tea.Cmd {
	if a.History == "" {
		return nil
	}
	path := a.History
	return func() tea.Msg {
		entries, err := editor.LoadHistory(path)
		return step(func() tea.Cmd {
			if a.history.Entries = slices.Concat(entries, a.history.Entries); err != nil {
				a.History = ""
				a.say(event.Warn, "what you enter will not be remembered: "+hint.Text(err))
			}
			return nil
		})
	}
}

func (a *app) remember(text string) {
	a.history.Add(text)
	if path := a.History; path != "" {
		a.saving.Go(func() { _ = editor.SaveEntry(path, text) }) // the session's log has it, or says why not
	}
}
