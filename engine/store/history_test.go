package store_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"chi/engine/event"
	"chi/engine/model"
	"chi/engine/store"
)

// The lines of a small log.
const (
	header  = `{"format":1,"id":"s","cwd":"/work"}` + "\n"
	prompt  = `{"message":{"role":"user","text":"ask"}}` + "\n"
	calls   = `{"message":{"role":"assistant","text":"calls","calls":[{"id":"a","name":"read","args":{}},{"id":"b","name":"read","args":{}}]}}` + "\n"
	resultA = `{"message":{"role":"tool","text":"A","call_id":"a"}}` + "\n"
	resultB = `{"message":{"role":"tool","text":"B","call_id":"b"}}` + "\n"
	answer  = `{"message":{"role":"assistant","text":"answer"}}` + "\n"
	summary = `{"message":{"role":"user","text":"summary"},"compaction":{"kept":4}}` + "\n"
)

// outline gives the first word of each message of the conversation.
func outline(history *store.History) string {
	var words []string
	for _, message := range history.Conversation().Messages {
		word, _, _ := strings.Cut(message.Text, " ")
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestDamageCostsOnlyItsLine(t *testing.T) {
	t.Parallel()
	broken := func(line string) string { return line[:len(line)/2] + "\n" }
	zeros := strings.Repeat("\x00", 4096)
	for name, c := range map[string]struct{ log, want, warning string }{
		"nothing":           {header + prompt + calls + resultA + resultB + answer + summary, "summary calls A B answer", ""},
		"a call":            {header + prompt + broken(calls) + resultA + resultB + answer, "ask answer", ":3: "},
		"a result":          {header + prompt + calls + broken(resultA) + resultB + answer, "ask calls B Interrupted: answer", ":4: "},
		"the header":        {broken(header) + prompt + answer, "ask answer", ":1: "},
		"a compaction":      {header + prompt + calls + resultA + resultB + answer + broken(summary), "ask calls A B answer", ":7: "},
		"a kept call":       {header + prompt + broken(calls) + resultA + resultB + answer + summary, "summary ask answer", ":3: "},
		"zeros at the end":  {header + prompt + answer[:9] + zeros, "ask", ""},
		"zeros within":      {header + prompt + zeros + resultB + answer, "ask answer", ":3: "},
		"a line twice":      {header + prompt + calls + resultA + resultB + calls + resultA + answer, "ask calls A B calls answer", ""},
		"an unknown role":   {header + prompt + `{"message":{"role":"system"}}` + "\n", "ask", ":3: "},
		"many lines":        {header + strings.Repeat("x\n", 8) + prompt, "ask", "3 more damaged lines"},
		"an editor's saves": {"\uFEFF" + strings.ReplaceAll(header+prompt+"\n"+answer, "\n", "\r\n"), "ask answer", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sessions := t.TempDir()
			path := plant(t, sessions, "s", c.log)
			resume(t, sessions, "next")
			history := resume(t, sessions, "last")
			warnings := strings.Join(history.Warnings, "\n")
			if got := outline(history); got != c.want+" next" || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("got %q, want %q; warnings: %s", got, c.want, warnings)
			}
			if lines := c.log[:strings.LastIndex(c.log, "\n")]; !strings.HasPrefix(contents(t, path), lines) {
				t.Error("the original lines were changed")
			}
		})
	}
}

func TestWhatBecameOfEachInput(t *testing.T) {
	t.Parallel()
	queued := func(id string) string { return `{"queued":{"id":"` + id + `","text":"x"}}` + "\n" }
	took := func(id string) string { return `{"message":{"role":"user"},"took":"` + id + `"}` + "\n" }
	const ended, opened = `{"turn_end":"ok"}` + "\n", `{"opened":true}` + "\n"
	sessions := t.TempDir()
	plant(t, sessions, "s", header+queued("done")+queued("cut")+queued("waits")+took("done")+answer+ended+took("cut")+calls+opened+prompt+answer+ended)
	history := resume(t, sessions, "next")
	outcomes := history.Outcomes()
	if len(outcomes) != 2 || outcomes["done"] != (event.Result{Status: event.OK, Answer: "answer"}) || outcomes["cut"].Status != event.Interrupted {
		t.Errorf("outcomes = %+v", outcomes)
	}
	if waiting := history.Waiting(); len(waiting) != 1 || waiting[0].ID != "waits" {
		t.Errorf("waiting = %+v", waiting)
	}
}

// FuzzLog wants any bytes at all to open, take an entry, and come to a conversation whose calls and results pair up.
func FuzzLog(f *testing.F) {
	f.Add(header + prompt + calls + resultA + resultB + answer + summary)
	f.Add(header + calls + calls + resultB + summary + `{"queued":{"id":"q"}}` + "\nnull\n" + resultA[:20])
	sessions := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		plant(t, sessions, "s", text)
		log, _, err := store.Open(sessions, "s")
		if err != nil {
			if !strings.Contains(err.Error(), "newer") || contents(t, sessions+"/s/log.jsonl") != text {
				t.Fatal(err)
			}
			return
		}
		check(t, log.Append(store.Entry{Message: &model.Message{Role: model.User, Text: "last"}}))
		history, err := store.Read(sessions, "s")
		check(t, err)
		check(t, log.Delete())

		messages := history.Conversation().Messages
		if len(messages) == 0 || messages[len(messages)-1].Text != "last" {
			t.Fatalf("the new entry is lost: %+v", messages)
		}
		seen, open := map[string]bool{}, map[string]bool{}
		for _, message := range messages {
			if message.Role == model.Tool && !open[message.CallID] || message.Role != model.Tool && len(open) > 0 {
				t.Fatalf("%+v comes while %v are open", message, slices.Collect(maps.Keys(open)))
			}
			delete(open, message.CallID)
			for _, call := range message.Calls {
				if seen[call.ID] {
					t.Fatalf("the id %s is used twice", call.ID)
				}
				seen[call.ID], open[call.ID] = true, true
			}
		}
	})
}

func TestNoDamagedByteRunsAnInputTwice(t *testing.T) {
	t.Parallel()
	const first, second = "3f9c0a7be214", "77d1c04e9b35"
	queued := func(id string) string { return `{"queued":{"id":"` + id + `","text":"pay","origin":"parent"}}` + "\n" }
	sessions := t.TempDir()
	for _, took := range []string{`{"message":{"role":"user","text":"pay"},"took":"` + first + `"}` + "\n", `{"took":"` + first + `"}` + "\n"} {
		for _, rest := range []string{"", answer} {
			for at := range len(took) {
				for _, wrong := range []byte("x\"\\\n\x00\xff") {
					damaged := []byte(took)
					damaged[at] = wrong
					plant(t, sessions, "s", header+queued(first)+queued(second)+string(damaged)+rest)
					history, err := store.Read(sessions, "s")
					check(t, err)
					waits := func(id string) bool {
						return slices.ContainsFunc(history.Waiting(), func(input store.Input) bool { return input.ID == id })
					}
					if waits(first) || !waits(second) && !strings.Contains(strings.Join(history.Warnings, ""), "send it again") {
						t.Fatalf("after %q, %+v wait; warnings: %q", damaged, history.Waiting(), history.Warnings)
					}
				}
			}
		}
	}
	plant(t, sessions, "s", header+queued(first)+answer[:35]+"\n"+prompt)
	if waiting := resume(t, sessions, "next").Waiting(); len(waiting) != 1 {
		t.Errorf("a damaged answer left %+v waiting", waiting)
	}
}

func TestACallCutShortNamesItsDelegate(t *testing.T) {
	t.Parallel()
	const child = `{"child":"0a1b2c"}` + "\n"
	for rest, want := range map[string]bool{child: true, resultA + child: true, child + resultA: false} {
		sessions := t.TempDir()
		plant(t, sessions, "s", header+prompt+calls+rest)
		conversation := resume(t, sessions, "next").Conversation()
		if text := conversation.Unanswered()[0].Text; strings.Contains(text, "session 0a1b2c") != want {
			t.Errorf("after %s the model is told %q", rest, text)
		}
	}
}
