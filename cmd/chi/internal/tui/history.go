package tui

import (
	"fmt"
	"sync"

	tea "charm.land/bubbletea/v2"

	"chi/cmd/chi/internal/tui/editor"
	"chi/engine/event"
)

// loadHistory reads the history beside the loop, so as not to hold up the first frame.
func (a *app) loadHistory() tea.Cmd {
	if a.History == "" {
		return nil
	}
	path := a.History
	load := sync.OnceValues(func() ([]string, error) { return editor.LoadHistory(path) })
	a.loadingHistory = load
	return func() tea.Msg {
		_, _ = load()
		return step(func() tea.Cmd { a.awaitHistory(); return nil })
	}
}

// awaitHistory takes in what loadHistory reads, unless that has been done.
func (a *app) awaitHistory() {
	if a.loadingHistory == nil {
		return
	}
	entries, err := a.loadingHistory()
	a.loadingHistory, a.history.Entries = nil, entries
	if err != nil {
		a.History = ""
		a.transcript.Apply(event.NoticeOf("", event.Warn, fmt.Errorf("what you enter will not be remembered: %w", err)))
	}
}

func (a *app) remember(text string) {
	a.awaitHistory()
	a.history.Add(text)
	if path := a.History; path != "" {
		a.saving.Go(func() { _ = editor.SaveEntry(path, text) }) // the session's log has it, or says why not
	}
}
