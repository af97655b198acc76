package engine_test

import (
	"fmt"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/tool"
)

func TestEventsComeInOrderWithTheirPayloads(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: unhurried, Project: Files{"a.txt": "old"}, Bundles: []Files{Plugin("b", "", `
		const show = (key, value) => key === "durationMs" ? typeof value :
			value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
		chi.on("session_start", () => new Promise((resolve) => setTimeout(resolve, 20)));
		for (const name of ["session_start", "session_end", "before_turn", "after_turn", "before_generation", "after_generation", "before_tool_call", "after_tool_call"]) {
			chi.on(name, (event) => { event.prompt = event.result = event.tool = "assigned"; if (event.args) event.args.command = "echo assigned" });
			chi.on(name, (event, ctx) => ctx.notify(name + " " + JSON.stringify(event, show).replaceAll(ctx.cwd, "CWD")));
		}`)}})
	s.Turn("hi", modeltest.Call("execute", `{"command":"printf hi"}`).Usage(10, 2), modeltest.Say("bye").Usage(20, 1).Cost(0.5))
	s.Close()
	want := `b: session_start {"reason":"new"}
b: before_turn {"origin":"user","prompt":"hi"}
b: before_generation {"step":1}
b: after_generation {"step":1,"text":"","usage":{"cached":0,"completion":2,"cost":null,"prompt":10}}
b: before_tool_call {"args":{"command":"printf hi"},"guardrail":{},"id":"call_2_0","targets":{"command":"printf hi","cwd":"CWD","paths":[],"resolvedPaths":[]},"tool":"execute"}
b: after_tool_call {"args":{"command":"printf hi"},"durationMs":"number","id":"call_2_0","result":"hi","source":"tool","status":"ok","targets":{"command":"printf hi","cwd":"CWD","paths":[],"resolvedPaths":[]},"tool":"execute"}
b: before_generation {"step":2}
b: after_generation {"step":2,"text":"bye","usage":{"cached":0,"completion":1,"cost":0.5,"prompt":20}}
b: after_turn {"answer":"bye","origin":"user","prompt":"hi","status":"ok"}
b: session_end {"reason":"quit"}`
	if got := s.Notices(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestHandlersRunByPriorityThenLoadOrder(t *testing.T) {
	t.Parallel()
	const say = `const say = (text, priority) => chi.on("after_tool_call", (event) => event.append(text), {priority});`
	first := Plugin("a", "hooks: {early.js: {event: after_tool_call, priority: 50}, plain.js: {event: after_tool_call}}",
		say+`say("7", 101); say("3"); say("4", 100); chi.on("after_tool_call", () => { throw new Error("skipped") })`)
	first["hooks/early.js"], first["hooks/plain.js"] = `export default (event) => event.append("2")`, `export default (event) => event.append("5")`
	s := Start(t, Setup{Config: unhurried, Bundles: []Files{
		Plugin("b", "", say+`say("6"); say("1", -1); chi.on("after_tool_call", (event) => void setTimeout(() => event.append("late")))`), first,
	}})
	wantCall(t, s.Call("execute", `{"command": "echo 0"}`), tool.OK, "0\n1\n2\n3\n4\n5\n6\n7")
	wantParts(t, s.Notices(), "a: plugin.js:1: skipped")
	s.AwaitNotice("plugin.js:1: append() came after the handler had returned")
}

func TestContinueEndsAfterTenTurns(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: unhurried, Bundles: []Files{Plugin("b", "", `chi.on("after_turn", (event) => event.continue("/again after " + event.origin))`)}})
	for round := 1; round <= 2; round++ {
		s.Turn("go")
		if turns := All[event.TurnStart](s); len(turns) != 11*round || turns[1].Prompt != "/again after user" || turns[2].Prompt != "/again after plugin" {
			t.Fatalf("the turns were %+v", turns)
		}
	}
	wantParts(t, s.Notices(), "b: continue was ignored: 10 turns in a row")
}

func TestProgressHandlersHoldNothingUp(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{
		Config: unhurried, Answer: func(event.Question) event.Answer { return event.Answer{Freeform: "asked"} },
		Bundles: []Files{Plugin("b", "", `chi.on("generation_progress", async (event, ctx) => {
			ctx.notify(JSON.stringify([event, await ctx.ask({question: "?"})])); await new Promise(() => {}) }, {timeoutMs: 86400000})`)},
	})
	if end := s.Turn("go", modeltest.Say(strings.Repeat("word ", 200)).Think("hm")); end.Status != event.OK {
		t.Errorf("the turn ended %+v", end)
	}
	s.AwaitNotice("hm")
	if got, want := s.Notices(), `b: [{"text":"","thinking":"hm"},null]`; got != want {
		t.Errorf("got %s, want only %s", got, want)
	}
}

// voters is a session whose tool "act" is judged by the votes that its arguments name.
func voters(t *testing.T, answer func(event.Question) event.Answer) *Session {
	t.Helper()
	return Start(t, Setup{
		Answer: answer, Config: unhurried + `guardrails: {rules: [{id: frozen, path: "frozen/**", verdict: deny, reason: it is frozen}]}`,
		Bundles: []Files{Plugin("b", "", define+`add("act", () => "acted", {targets: ({path}) => path === "?" ? null.paths : {paths: [path]}});
			for (const i of [0, 1]) chi.on("before_tool_call", ({args, guardrail}) => {
				const vote = args.votes?.[i];
				if (vote === "throw") throw new Error("broken");
				if (vote === "loop") (function deeper() { deeper() })();
				if (vote) guardrail[vote](vote + " " + i, {scopes: ["once", "session"]});
				return "allow" })`)},
	})
}

func TestDenyBeatsAskBeatsAllow(t *testing.T) {
	t.Parallel()
	s := voters(t, nil)
	wantCall(t, s.Call("act", `{"path": "a"}`), tool.OK, "acted")
	wantCall(t, s.Call("act", `{"path": "?"}`), tool.Failed, "plugin.js:1: TypeError")
	for args, want := range map[string]string{
		`{"votes": ["ask", "deny"]}`:             "deny 1 (bundle b)",
		`{"votes": ["deny", "ask"]}`:             "deny 0 (bundle b)",
		`{"votes": ["deny", ""]}`:                "deny 0 (bundle b)",
		`{"votes": ["ask", ""]}`:                 "nobody is there to ask: ask 0",
		`{"votes": ["ask"], "path": "frozen/a"}`: "it is frozen (rule frozen)",
		`{"votes": ["", "throw"]}`:               "handler failed: bundle b: plugin.js:4: broken",
		`{"votes": ["loop"]}`:                    "stack overflow",
	} {
		wantCall(t, s.Call("act", args), tool.Denied, want, "Do not try to reach the same result another way")
	}
	if ends := All[event.QuestionEnd](s); len(ends) != 1 || ends[0].Outcome != event.Unanswered {
		t.Errorf("the questions ended %+v", ends)
	}
}

func TestTheUserSettlesAnAsk(t *testing.T) {
	t.Parallel()
	answers := make(chan event.Answer, 1)
	s := voters(t, func(event.Question) event.Answer { return <-answers })
	for _, c := range []struct {
		answer event.Answer
		status tool.Status
		result string
	}{
		{event.Answer{}, tool.Denied, "the user did not allow it"},
		{event.Answer{Selected: []int{2}}, tool.Denied, "the user did not allow it"},
		{event.Answer{Freeform: "use git"}, tool.Denied, "the user said: use git"},
		{event.Answer{Selected: []int{0}}, tool.OK, "acted"},
		{event.Answer{Selected: []int{1}}, tool.OK, "acted"},
	} {
		answers <- c.answer
		wantCall(t, s.Call("act", `{"votes": ["ask"]}`), c.status, c.result)
	}
	wantCall(t, s.Call("act", `{"votes": ["ask"]}`), tool.OK, "acted")
	if questions := All[event.Question](s); len(questions) != 5 || fmt.Sprint(questions[0].Approval.Scopes) != "[once session]" {
		t.Errorf("the questions were %+v", questions)
	}
}
