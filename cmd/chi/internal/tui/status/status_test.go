package status

import (
	"testing"

	"chi/cmd/chi/internal/tui/golden"
	"chi/engine/event"
	"chi/engine/model"
)

func TestLine(t *testing.T) {
	t.Parallel()
	line := Line{Mode: "shared"}
	for _, e := range []event.Event{
		event.State{Model: "local:m", Thinking: "high", Tokens: 800, Window: 1000, Usage: model.Usage{Cost: new(0.256), Estimated: true}},
		event.TaskTotals{Running: 2, Done: 3},
		event.Context{Sources: []event.ContextSource{{Name: "ci", Unread: true}, {Name: "git"}, {Name: "feed", Error: "gone"}}},
		event.Activity{Bundle: "over", ID: "a", Text: "ended"},
		event.Activity{Bundle: "btw", ID: "a", Text: "thinking\x1b[2J"},
		event.Activity{Bundle: "over", ID: "a"},
	} {
		line.Apply(e)
	}
	golden.Want(t, "status", append(line.View(140), line.View(40)...))
	golden.WantWithin(t, line.View(40), 40, 3)
}
