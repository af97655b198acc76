package transcript

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"chi/engine/event"
)

func TestOnlyABundlesCommandIsMarkdown(t *testing.T) {
	t.Parallel()
	const text = "**Usage:** /x <name>\nnext line"
	for bundle, want := range map[string]string{"b": "  Usage: /x <name>\n  next line", "": "  **Usage:** /x <name>\n  next line"} {
		if got := ansi.Strip(strings.Join(commandResult(event.CommandEnd{Bundle: bundle, Text: text}, 80), "\n")); got != want {
			t.Errorf("of bundle %q: got %q, want %q", bundle, got, want)
		}
	}
}
