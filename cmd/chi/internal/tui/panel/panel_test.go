package panel

import (
	"slices"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"chi/cmd/chi/internal/tui/golden"
	"chi/engine/task"
)

func TestPanel(t *testing.T) {
	t.Parallel()
	now := time.Unix(1e6, 0)
	var old, live task.Task
	old.ID, old.Name, old.Command, old.Cwd = "old1", "build", "make", "/shop"
	old.Status, old.ExitCode, old.Started, old.Ended = task.Failed, new(2), now.Add(-time.Hour), now.Add(-59*time.Minute)
	live.ID, live.Name, live.Command, live.Cwd = "live1", "serve", "./serve\x1b[2J", "/shop"
	live.Status, live.Started = task.Running, now.Add(-42*time.Second)
	var p Panel
	p.Show(Reading{Tasks: []task.Task{old, live}, OutputOf: "live1", Output: "1\n2\n3\n4\n5\n6\x1b[2J\n"}, now)

	var lines, commands []string
	press := func(keys ...rune) {
		for _, key := range keys {
			command, open := p.Press(tea.KeyPressMsg{Code: key}, now)
			if !open {
				command = "closed"
			}
			if command != "" {
				commands = append(commands, command)
			}
		}
		lines = append(append(lines, p.View(60, 10, now)...), "")
		golden.WantWithin(t, p.View(20, 3, now), 20, 3)
	}
	press('r', 'k', 'n', 'k')
	press('y', tea.KeyEnter, tea.KeyUp)
	press(tea.KeyEscape, 'h', tea.KeyDown, 'k', 'r', tea.KeyEscape)
	golden.Want(t, "panel", lines)
	if want := []string{"/async-kill live1", "/async-rerun old1", "closed"}; !slices.Equal(commands, want) {
		t.Errorf("commands: %q", commands)
	}
}
