// Package picker is a list to choose from.
package picker

import (
	tea "charm.land/bubbletea/v2"

	"chi/cmd/chi/internal/tui/style"
)

// An Item is one line of a list. Label and Detail must be safe to show.
type Item struct{ Label, Detail, Value string }

// None is the index while nothing is chosen.
const None = -1

// A List is items, of which one may be chosen.
type List struct {
	Items []Item
	Index int
}

// Chosen returns the item under the mark, if there is one.
func (l *List) Chosen() (Item, bool) {
	if l.Index < 0 || l.Index >= len(l.Items) {
		return Item{}, false
	}
	return l.Items[l.Index], true
}

// Press applies a key that moves the mark, and reports whether it was one.
func (l *List) Press(key tea.KeyPressMsg) bool {
	switch key.String() {
	case "up", "ctrl+p", "shift+tab":
		if l.Index--; l.Index < 0 {
			l.Index = len(l.Items) - 1
		}
	case "down", "ctrl+n", "tab":
		if l.Index++; l.Index >= len(l.Items) {
			l.Index = 0
		}
	default:
		return false
	}
	return true
}

// View returns at most height lines, around the chosen item.
func (l *List) View(width, height int) []string {
	overflows := len(l.Items) > height && height > 1
	if overflows {
		height--
	}
	height = max(min(height, len(l.Items)), min(len(l.Items), 1))
	first := max(min(l.Index-height/2, len(l.Items)-height), 0)
	labels := 0
	for _, item := range l.Items[first : first+height] {
		labels = max(labels, min(style.Width(item.Label), width*3/5))
	}
	var lines []string
	for i, item := range l.Items[first : first+height] {
		line := item.Label
		if item.Detail != "" {
			line = style.Pad(style.Fit(line, labels), labels)
		}
		if first+i == l.Index {
			line = style.Chosen.Paint("› " + line)
		} else {
			line = "  " + line
		}
		if item.Detail != "" {
			line += "  " + style.Dim.Paint(item.Detail)
		}
		lines = append(lines, style.Fit(line, width))
	}
	if overflows {
		lines = append(lines, style.Dim.Paint("  … "+style.Count(len(l.Items)-height, "other")))
	}
	return lines
}
