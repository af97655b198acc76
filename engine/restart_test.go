package engine_test

import (
	"fmt"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/tool"
)

// fragile has a tool that ends its VM, and one that tells how the present VM began.
const fragile = define + `let began; chi.on("session_start", (event) => { began = event.reason });
	add("began", () => began); add("crash", function deeper() { deeper() })`

func TestThreeEndsInARowTurnABundleOff(t *testing.T) {
	t.Parallel()
	for required, status := range map[bool]tool.Status{false: tool.OK, true: tool.Denied} {
		t.Run(fmt.Sprint("required=", required), func(t *testing.T) {
			t.Parallel()
			files := Plugin("b", "", fragile)
			files["manifest.yml"] = fmt.Sprintf("{name: b, version: 1.0.0, plugin: {file: plugin.js, required: %t}}", required)
			s := Start(t, Setup{Config: unhurried, Bundles: []Files{files}, Project: Files{"a.txt": "a"}})
			wantCall(t, s.Call("began", `{}`), tool.OK, "new")
			wantCall(t, s.Call("crash", `{}`), tool.Failed, "bundle b: plugin.js:2: stack overflow")
			wantCall(t, s.Call("began", `{}`), tool.OK, "reload") // which breaks the row
			for range 3 {
				wantCall(t, s.Call("crash", `{}`), tool.Failed, "stack overflow")
			}
			s.AwaitNotice("it is off for this session")
			wantOffered(t, s, map[string]bool{"began": false})
			wantCall(t, s.Call("read", `{"path": "a.txt"}`), status)
		})
	}
}

func TestALoopingTimerEndsItsVM(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]string{
		"alone":            `void setTimeout(loop, 1)`,
		"beside its call":  `new Promise(() => setTimeout(loop, 1))`,
		"in its microtask": `void setTimeout(async () => { await 0; loop() }, 1)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := Start(t, Setup{Config: "limits: {load_ms: 60000, hook_ms: 100, tool_ms: 86400000}", Bundles: []Files{
				Plugin("b", "", define+`let used = false; add("used", () => used); const loop = () => { for (;;); };
					add("start", () => (used = true, `+run+`))`),
			}})
			s.Call("start", `{}`)
			s.AwaitNotice("a timer or other background work ran for more than 100ms (limits.hook_ms)")
			wantCall(t, s.Call("used", `{}`), tool.OK, "false")
		})
	}
}

func TestACallsOwnDeadlineCoversWhatFollowsATimer(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: "limits: {load_ms: 60000, hook_ms: 500}", Bundles: []Files{Plugin("b", "", define+`add("work", async () => {
		await new Promise((resolve) => setTimeout(resolve)); for (const end = Date.now() + 600; Date.now() < end;); return "finished" })`)}})
	wantCall(t, s.Call("work", `{}`), tool.OK, "finished")
}

func TestLoadsAndHandlersHaveDeadlines(t *testing.T) {
	t.Parallel()
	required := Plugin("waits", "", "await new Promise(() => {})")
	required["manifest.yml"] = "{name: waits, version: 1.0.0, plugin: {file: plugin.js, required: true}}"
	s := Start(t, Setup{Config: "limits: {load_ms: 100}", Bundles: []Files{Plugin("loops", "", "for (;;);"), required}})
	wantParts(t, s.Notices(), "loops: plugin.js", "waits: plugin.js: loading did not finish within 100ms")
	wantCall(t, s.Call("read", `{"path": "a"}`), tool.Denied, "the required bundle waits is not running")

	s = Start(t, Setup{Config: unhurried, Bundles: []Files{Plugin("b", "", `chi.on("before_tool_call", () => new Promise(() => {}), {timeoutMs: 20})`)}})
	wantCall(t, s.Call("read", `{"path": "a"}`), tool.Denied, "plugin.js:1: the before_tool_call handler did not finish within 20ms")
}
