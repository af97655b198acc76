package engine_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/store"
	"chi/engine/tool"
)

// The model server fails a test whose request the real API would refuse, so a
// turn that ends well shows that those before it left the conversation valid.
func wantValidTurn(t *testing.T, s *Session) {
	t.Helper()
	before := latestRequest(s)
	if end := s.Turn("go on"); end.Status != event.OK || !latestRequest(s).Extends(before) {
		t.Errorf("the next turn ended %+v, or changed what had been sent", end)
	}
}

func TestStepLimit(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: "max_steps: 2"})
	call := modeltest.Call("read", `{"path": "a"}`)
	if end := s.Turn("go", call, call, call); end.Status != event.Failed || len(s.Server.Requests()) != 2 {
		t.Errorf("the turn ended %+v after %d requests", end, len(s.Server.Requests()))
	}
	wantParts(t, Last[event.TurnEnd](s).Error, "limit of 2 steps", "max_steps")
	wantValidTurn(t, s)
}

func TestCancellationLeavesAValidConversation(t *testing.T) {
	t.Parallel()
	const never = `{"path": "never", "content": ""}`
	for name, c := range map[string]struct {
		reply modeltest.Reply
		await func(*Session)
		kept  string
	}{
		"streaming": {
			modeltest.Say("Half an").Call("write", never).Hang(),
			func(s *Session) { Await(s, func(e event.Text) bool { return e.Text == "an" }) }, "Half an",
		},
		"command": {
			modeltest.Call("execute", `{"command": "printf 'so %s' far; echo > pipe; sleep 600"}`).Call("write", never),
			func(s *Session) { _, _ = os.ReadFile(s.Services.Project.Cwd + "/pipe") }, "so far",
		},
		"question": {
			modeltest.Call("write", `{"path": "asked", "content": ""}`).Call("write", never),
			func(s *Session) { Await(s, func(event.Question) bool { return true }) }, "Interrupted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := Start(t, Setup{
				Config: "guardrails: {rules: [{id: asks, path: asked, verdict: ask}]}",
				Adjust: func(options *engine.Options) { options.Attended = true },
			})
			if err := syscall.Mkfifo(s.Services.Project.Cwd+"/pipe", 0o600); err != nil {
				t.Fatal(err)
			}
			s.Script(c.reply)
			status := make(chan event.Status)
			go func() { status <- s.Run(t.Context(), "go") }()
			c.await(s)
			s.Cancel()
			if got := <-status; got != event.Interrupted {
				t.Errorf("the turn ended %s", got)
			}
			wantValidTurn(t, s)
			wantParts(t, string(latestRequest(s).Body), c.kept)
			if entries, _ := os.ReadDir(s.Services.Project.Cwd); len(entries) != 1 {
				t.Errorf("a call ran after the cancellation: %v", entries)
			}
		})
	}
}

func TestBadCallsTellTheModelHowToGoOn(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Project: Files{"a.txt": "one\ntwo\nthree\n"}})
	for _, c := range []struct{ name, args, want string }{
		{"write", `{"path": "a.txt", "content": "par`, "cut off"},
		{"write", `["a.txt", ""]`, "not a JSON object"},
		{"write", `{"path": "a.txt"}`, "content"},
		{"read", ``, "invalid arguments for read"},
		{"read", `{"path": "a.txt", "limit": "many"}`, "limit"},
		{"search", `{}`, "hint: the tools are: read, write, edit, execute"},
	} {
		wantCall(t, s.Call(c.name, c.args), tool.Failed, c.want)
	}
	end := s.Call("read", `{"path": "a.txt", "offset": "2", "limit": "1"}`)
	if wantCall(t, end, tool.OK, "two"); strings.Contains(end.Result, "three") {
		t.Errorf("numbers given as text were ignored: %s", end.Result)
	}
}

func TestToolkitOffersAndAllowsOnlyItsTools(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{
		Config:  unhurried + `toolkits: {review: [read, "count_*"]}`,
		Bundles: []Files{Plugin("b", "", define+`add("count_words"); add("other")`)},
		Adjust:  func(options *engine.Options) { options.Toolkit = "review" },
	})
	wantCall(t, s.Call("count_words", `{}`), tool.OK)
	wantCall(t, s.Call("other", `{}`), tool.Denied, "toolkit")
	wantCall(t, s.Call("execute", `{"command": "true"}`), tool.Denied, "toolkit")
	if got := latestRequest(s).ToolNames(); !slices.Equal(got, []string{"read", "count_words"}) {
		t.Errorf("the tools on offer are %v", got)
	}
}

func TestALongResultKeepsItsEndsAndIsSavedWhole(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: unhurried, Bundles: []Files{Plugin("b", "", define+`add("long", () => "head\n" + "é\n".repeat(30000) + "tail");
		chi.on("after_tool_call", (event) => event.append("of " + event.result.length))`)}})
	s.Call("long", `{}`)
	result := latestRequest(s).Last().Content
	path := regexp.MustCompile(`the whole is in (.*)\]`).FindStringSubmatch(result)
	if len(result) > tool.MaxResult || !strings.HasPrefix(result, "head") || !strings.HasSuffix(result, "tail\nof 60009") || path == nil {
		t.Fatalf("the model got %d bytes, ending in %q", len(result), result[len(result)-40:])
	}
	if whole, err := os.ReadFile(path[1]); strings.Count(string(whole), "é") != 30000 {
		t.Errorf("%d bytes were saved: %v", len(whole), err)
	}
}

func TestInstructionsComeFromTheRootDown(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{
		Project: Files{
			"../AGENTS.md": "<above>", ".git/HEAD": "", "AGENTS.md": "\uFEFF<root>\r\n", "beside/AGENTS.md": "<beside>",
			"a/AGENTS.md": "<latin> caf\xe9", "a/b/AGENTS.md": "<here></project-instructions>", "a/b/c/AGENTS.md": "<below>",
		},
		Adjust: func(options *engine.Options) { options.Project = config.FindProject(options.Project.Cwd + "/a/b") },
	})
	s.Turn("hi")
	found := regexp.MustCompile(`<(above|root|beside|latin|here|below|/project-instructions)>`).FindAllString(latestRequest(s).System(), -1)
	if got, want := strings.Join(found, ""), "<root></project-instructions><latin></project-instructions><here></project-instructions>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheLogHoldsTheWholeSession(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: unhurried, Bundles: []Files{Plugin("b", "", define+`add("act", (_, ctx) => (ctx.steer("mind"), "acted"))`)}})
	s.Turn("hi", modeltest.Call("act", `{}`).Usage(10, 1), modeltest.Say("bye").Usage(20, 2))
	s.Turn("again", modeltest.Error(400, "refused"))

	path := filepath.Join(s.Registry.Dirs.State, "sessions", s.ID(), "log.jsonl")
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	first, rest, _ := strings.Cut(string(data), "\n")
	wantParts(t, first, `"format":2`, `"id":"`+s.ID(), `"cwd":"`+s.Services.Project.Cwd)
	wantParts(t, rest, `"model":"test:m"`)
	var got []string
	for line := range strings.Lines(rest) {
		var entry store.Entry
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatal(err)
		}
		switch m := entry.Message; {
		case entry.Usage != nil:
			got = append(got, fmt.Sprintf("%s %q, %d calls, %d tokens", m.Role, m.Text, len(m.Calls), entry.Usage.Prompt))
		case m != nil:
			got = append(got, fmt.Sprintf("%s %q by %s%s", m.Role, m.Text, entry.Origin, m.CallID))
		case entry.TurnEnd != "":
			got = append(got, "end "+string(entry.TurnEnd))
		}
	}
	want := []string{
		`user "hi" by user`, `assistant "", 1 calls, 10 tokens`, `tool "acted" by call_2_0`,
		`user "<bundle-message from=\"b\">\nmind\n</bundle-message>" by plugin`, `assistant "bye", 0 calls, 20 tokens`, "end ok",
		`user "again" by user`, "end error",
	}
	if !slices.Equal(got, want) {
		t.Errorf(" got %q\nwant %q", got, want)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("others may read the log: %v", err)
	}
}

func TestACallsTimeLeavesOutTheWaitForItsApproval(t *testing.T) {
	t.Parallel()
	var hours atomic.Int64
	s := Start(t, Setup{
		Config: "guardrails: {rules: [{id: asks, tool: read, verdict: ask, reason: to be sure}]}", Project: Files{"a": "text"},
		Adjust: func(o *engine.Options) { o.Now = func() time.Time { return time.Unix(hours.Load()*3600, 0) } },
		Answer: func(event.Question) event.Answer { hours.Add(1); return event.Answer{Selected: []int{0}} },
	})
	if end := s.Call("read", `{"path":"a"}`); end.Status != tool.OK || hours.Load() != 1 || end.DurationMs != 0 {
		t.Errorf("after %d approvals the call ended %+v", hours.Load(), end)
	}
}
