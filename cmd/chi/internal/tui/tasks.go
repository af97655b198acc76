package tui

import (
	tea "charm.land/bubbletea/v2"

	"chi/cmd/chi/internal/tui/panel"
)

func (a *app) openPanel(string) tea.Cmd {
	a.panel = &panel.Panel{}
	return a.readTasks()
}

// readTasks brings the panel up to date, if it is open. One reading is under way at a time.
func (a *app) readTasks() tea.Cmd {
	if a.panel == nil {
		return nil
	}
	if a.stale = a.reading; a.reading {
		return nil
	}
	a.reading = true
	open, client, id := a.panel, a.session.Client, a.panel.Chosen()
	return func() tea.Msg {
		reading := panel.Read(a.ctx, client, id)
		return step(func() tea.Cmd {
			open.Show(reading, a.Now())
			if a.reading = false; a.stale || open.Chosen() != id {
				return a.readTasks()
			}
			return nil
		})
	}
}

func (a *app) pressInPanel(key tea.KeyPressMsg) tea.Cmd {
	command, open := a.panel.Press(key, a.Now())
	switch {
	case command != "":
		return a.send(command, false)
	case !open:
		if a.panel = nil; key.String() == "ctrl+c" && a.busy() {
			return a.cancel()
		}
	}
	return a.readTasks()
}
