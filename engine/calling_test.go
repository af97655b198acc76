package engine_test

import (
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/tool"
)

func TestScriptsAreCalledAsJavaScriptWouldCallThem(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: unhurried, Bundles: []Files{Plugin("b", "", `
		class Counter { name = "count"; description = ""; n = 0; targets() { this.n++ } run() { return ++this.n } }
		chi.tool(new Counter());
		chi.tool({name: "thenable", description: "", run: () => ({then: (resolve) => resolve("kept")})});
		chi.tool({name: "refuses", description: "", run: () => ({get then() { throw "no" }})});
		chi.tool({name: "spoil", description: "", run() { JSON.parse = JSON.stringify = Promise.resolve = null; return [1] }});
		Promise.resolve().then(() => chi.tool({name: "soon", description: "", parameters: null, run: (args) => args}))`)}})
	wantCall(t, s.Call("count", `{}`), tool.OK, "2")
	wantCall(t, s.Call("thenable", `{}`), tool.OK, "kept")
	wantCall(t, s.Call("refuses", `{}`), tool.Failed, "plugin.js:5: no")
	wantCall(t, s.Call("spoil", `{}`), tool.OK, "[1]")
	wantCall(t, s.Call("soon", `{"z":1,"a":"<é>"}`), tool.OK, `{"z":1,"a":"<é>"}`)
}

func TestAHandlerHasEffectsUntilItReturns(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: unhurried, Bundles: []Files{Plugin("b", "", define+`add("t");
		chi.on("after_tool_call", (event) => { event.append(7); queueMicrotask(() => event.append("late")) }, {priority: null});
		chi.on("after_tool_call", async ({append}) => { await 0; append({toString: () => "awaited"}) }, null)`)}})
	if got := s.Call("t", `{}`).Result; got != "t\n7\nawaited" {
		t.Errorf("the result is %q", got)
	}
	s.AwaitNotice("plugin.js:2: append() came after the handler had returned")
}

func TestChiShowsNothingOfItsOwnMaking(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: unhurried, Bundles: []Files{Plugin("b", "", `
		chi.command({name: "show", run() {
			try { chi.on() } catch ({stack}) { return [chi.tool.name, chi.on.name, setTimeout.name, stack].join() }
		}})`)}})
	if got := s.Command("/show").Text; !strings.HasPrefix(got, "tool,on,setTimeout,") || strings.Contains(got, "chi/engine") {
		t.Errorf("a script sees %q", got)
	}
}
