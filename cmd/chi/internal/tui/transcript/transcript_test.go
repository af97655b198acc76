package transcript

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"chi/cmd/chi/internal/tui/golden"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/tool"
)

func TestConversation(t *testing.T) {
	t.Parallel()
	const evil = "\x1b]0;title\a\x1b[2J"
	call := func(name, args string, status tool.Status, result, diff string) event.ToolEnd {
		start := event.ToolStart{Index: 1, Name: name, Args: json.RawMessage(args)}
		return event.ToolEnd{ToolStart: start, Status: status, DurationMs: 1250, Result: result, Diff: diff}
	}
	tr := Transcript{Width: 40, Height: 24}
	for _, e := range []event.Event{
		event.TurnStart{Prompt: "Mend the cart" + evil, Origin: event.FromUser},
		event.Thinking{Text: "Look **first**."},
		event.Text{Text: "Void."},
		event.Retry{Attempt: 1, WaitMs: 500, Reason: "overloaded" + evil},
		event.Text{Text: "I will \x1b]0;ti"},
		event.Text{Text: "tle\alook."},
		event.Message{Text: "I will look."},
		call("read", `{"path":"a/very/long/path/that/cannot/fit/cart.go"}`, tool.OK, "", ""),
		call("edit", `{"path":"cart.go\u001b[2J"}`, tool.OK, "", "--- a\n+++ a\n@@ -1 +1 @@\n-old\n+new"+evil+"\n"),
		call("execute", `{"command":"make\ntest"}`, tool.Failed, "no rule"+evil+"\n\nError: exit status 2", ""),
		event.ToolEnd{ToolStart: event.ToolStart{Name: "count" + evil, Args: []byte(`{"n":1}`)}, DurationMs: 1250, Status: tool.Denied, Fault: hint.Fault{Message: "not now"}},
		event.Notice{Bundle: "guard", Level: event.Warn, Fault: hint.Fault{Message: "one\n❯ two" + evil, Hint: "three"}},
		event.Card{Bundle: "cap", ID: "a", Title: "Replaced"},
		event.Card{Bundle: "cap", ID: "a", Title: "Cap" + evil, Body: "**$5** 使用" + evil, Actions: []event.Action{{Label: "Raise" + evil, Command: "/cap 9"}}},
		event.TurnEnd{Result: event.Result{Status: event.Interrupted}},
		event.Task{Summary: "✓ build" + evil},
		event.TurnStart{Prompt: "Go on", Origin: event.FromPlugin, Bundle: "b"},
		event.Message{Text: "Replayed."},
		event.TurnEnd{Result: event.Ended(event.Failed, errors.New("no model"+evil))},
		event.CommandEnd{Text: "out" + evil, Failure: event.FailureOf(errors.New("exit status 1"))},
		event.Compacted{Messages: 9, TokensBefore: 900, TokensAfter: 90},
	} {
		tr.Apply(e)
	}
	tr.Finish()
	lines := tr.Take()
	golden.Want(t, "conversation", lines)
	golden.WantWithin(t, lines, 40, 100)
	if left := append(tr.Take(), tr.Live()...); len(left) > 0 {
		t.Errorf("still held: %q", left)
	}
}

func TestTheLastCardWithAnIDStands(t *testing.T) {
	t.Parallel()
	for _, height := range []int{1, 40} {
		tr, now := Transcript{Width: 80, Height: 24}, time.Unix(1, 0)
		for _, title := range []string{"first", "second", "third"} {
			tr.Apply(event.Card{Bundle: "b", ID: "a", Title: title, Body: strings.Repeat("line\n", height)})
			tr.Apply(event.Card{Bundle: "other", ID: "a"})
			tr.Apply(event.Notice{Text: "between"})
			tr.Apply(event.CommandEnd{Text: "done"})
			tr.Advance(now)
		}
		tr.Advance(now.Add(cardPause))
		printed := strings.Join(tr.Take(), "\n")
		if tall := height > tr.Height; strings.Contains(printed, "third") != tall {
			t.Errorf("a card of %d lines, before the next prompt:\n%s", height, printed)
		}
		tr.Apply(event.TurnStart{Prompt: "next", Origin: event.FromUser})
		if printed += strings.Join(tr.Take(), "\n"); strings.Count(printed, "╭") != 2 || !strings.Contains(printed, "third") || tr.Live() != nil {
			t.Errorf("got\n%s", printed)
		}
	}
}

func TestALongInputIsCut(t *testing.T) {
	t.Parallel()
	lines := Input(strings.Repeat("line\n", 1000), 40)
	if len(lines) != maxInputLines+1 || !strings.Contains(lines[maxInputLines], "980 more lines") {
		t.Errorf("got %q", lines)
	}
}

func TestACompactionIsReportedOnce(t *testing.T) {
	t.Parallel()
	tr := Transcript{Width: 80, Height: 24}
	tr.Apply(event.Compacted{Messages: 9})
	tr.Apply(event.CommandEnd{Name: "compact", Text: "Compacted."})
	tr.Apply(event.Compacted{Messages: 9})
	tr.Apply(event.TurnEnd{Result: event.Result{Status: event.OK}})
	tr.Apply(event.CommandEnd{Name: "compact", Text: "There is nothing to do."})
	if got := strings.ToLower(strings.Join(tr.Take(), "\n")); strings.Count(got, "compacted") != 2 || !strings.Contains(got, "nothing to do") {
		t.Errorf("got\n%s", got)
	}
}
