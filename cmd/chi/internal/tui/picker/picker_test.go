package picker

import (
	"testing"

	tea "charm.land/bubbletea/v2"

	"chi/cmd/chi/internal/tui/golden"
)

func TestPicker(t *testing.T) {
	t.Parallel()
	p := New("Resume", []Item{{"Mend the cart", "just now", "a"}, {"日本語の題はとても長くなることがあります", "2 days ago", "b"}, {"Third", "", "c"}, {"Fourth", "", "d"}})
	p.Press(tea.KeyPressMsg{Code: tea.KeyDown})
	lines := p.View(40, 5)
	p.Press(tea.KeyPressMsg{Text: "FO"})
	if item, _ := p.Chosen(); item.Value != "d" {
		t.Errorf("the filter chose %v", item)
	}
	p.Press(tea.KeyPressMsg{Text: "x"})
	golden.Want(t, "picker", append(lines, p.View(40, 5)...))
}
