package engine_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/tool"
)

// bystander counts its calls in module state, which any restart would lose.
const bystander = `let count = 0; chi.tool({name: "count", description: "", run: () => ++count})`

type misbehaviour struct {
	code      string
	timeoutMs int    // short only where the deadline is what ends it
	result    string // a pattern for the tool's result
	notice    string // text of a notice that must come
	survives  bool   // the VM lives on
}

func misbehaviours() map[string]misbehaviour {
	return map[string]misbehaviour{
		"endless loop":          {code: `for (;;) {}`, timeoutMs: 300, result: `plugin.js:\d: tool bad did not finish within 300ms`},
		"endless microtasks":    {code: `for (;;) await 0`, timeoutMs: 300, result: `did not finish`},
		"endless allocation":    {code: `for (const kept = [];;) kept.push("x".repeat(1e5) + kept.length)`, result: `more than its 32 MB of memory`},
		"one huge allocation":   {code: `new Array(2 ** 30).fill(0)`, result: `more than its 32 MB of memory`},
		"one huge buffer":       {code: `new Uint8Array(2 ** 31).fill(1)`, result: `more than its 32 MB of memory`},
		"endless recursion":     {code: `(function deeper() { deeper() })()`, result: `plugin.js:3: stack overflow`},
		"native stack overflow": {code: `const a = []; a.push(a); a.flat(Infinity)`, result: `stack overflow`},
		"spoiled built-ins":     {code: `ctx.messages(); Map.prototype.get = () => { throw Object.create(null) }; await new Promise(() => {})`, result: `plugin.js:3: threw a value that cannot be shown`},
		"never settles":         {code: `await new Promise(() => {})`, timeoutMs: 300, result: `plugin.js:1: tool bad did not finish`},
		"backtracking regex":    {code: `/^(?=a)(a+)+$/.test("a".repeat(64) + "!")`, result: `plugin.js:3: RangeError: match timeout`, survives: true},
		"throwing timer":        {code: `setTimeout(() => { throw new Error("late") })`, result: `^$`, notice: "plugin.js:3: late (in a timer)", survives: true},
		"unhandled rejection":   {code: `Promise.reject(new Error("lost"))`, result: `^$`, notice: "plugin.js:3: lost (unhandled rejection)", survives: true},
		"flood of notices":      {code: `for (let i = 0; i < 3000; i++) ctx.notify("spam")`, result: `^$`, notice: "the excess is dropped", survives: true},
		"flood of calls":        {code: `await Promise.all(Array.from({length: 2000}, () => ctx.store.get("k")))`, result: `^$`, survives: true},
		"huge result":           {code: `return "x".repeat(2 << 20)`, result: `too large: the limit is 1 MiB`, survives: true},
	}
}

func (m misbehaviour) start(t *testing.T, timeoutMs int) *Session {
	t.Helper()
	plugin := fmt.Sprintf(`let calls = 0; chi.tool({name: "bad", description: "", timeoutMs: %d,
		async run(_, ctx) { calls++; ctx.notify("begun");
		%s }}); chi.tool({name: "calls", description: "", run: () => calls})`, timeoutMs, m.code)
	return Start(t, Setup{
		Bundles: []Files{Plugin("bad", "", plugin), Plugin("good", "", bystander)},
		Config:  "limits: {memory_mb: 32, message_mb: 1, load_ms: 60000}",
	})
}

func TestMisbehavingBundleHarmsOnlyItself(t *testing.T) {
	t.Parallel()
	for name, m := range misbehaviours() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			timeoutMs := m.timeoutMs
			if timeoutMs == 0 {
				timeoutMs = 60_000
			}
			s := m.start(t, timeoutMs)
			s.Call("count", `{}`)
			if result := s.Call("bad", `{}`).Result; !regexp.MustCompile(m.result).MatchString(result) {
				t.Errorf("result = %q, want %s", result, m.result)
			}
			s.AwaitNotice(m.notice)
			if got := s.Call("count", `{}`).Result; got != "2" {
				t.Errorf("the other bundle lost its state: count = %q", got)
			}
			if got, want := s.Call("calls", `{}`).Result, map[bool]string{true: "1", false: "0"}[m.survives]; got != want {
				t.Errorf("its own state = %q, want %s", got, want)
			}
			if shown := strings.Count(s.Notices(), "spam"); shown > 500 {
				t.Errorf("%d notices of a flood were shown", shown)
			}
		})
	}
}

// The deadline is a day away, so a cancellation that waited for the script would never return.
func TestCancelDoesNotWaitForAMisbehavingBundle(t *testing.T) {
	t.Parallel()
	for name, m := range misbehaviours() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m.code = `await (async () => { ` + m.code + ` })().catch(() => {}); await new Promise(() => {})`
			s := m.start(t, 86_400_000)
			s.Script(modeltest.Call("bad", `{}`), modeltest.Hang())
			ctx, cancel := context.WithCancel(t.Context())
			status := make(chan event.Status)
			go func() { status <- s.Run(ctx, "go") }()
			s.AwaitNotice("begun")
			cancel()
			if got := <-status; got != event.Interrupted || Last[event.ToolEnd](s).Status == tool.OK {
				t.Errorf("the turn ended %s, and the call %+v", got, Last[event.ToolEnd](s))
			}
			if got := s.Call("count", `{}`).Result; got != "1" {
				t.Errorf("the next turn's count = %q", got)
			}
		})
	}
}
