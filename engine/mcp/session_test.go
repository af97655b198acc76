package mcp_test

import (
	"fmt"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/tool"
)

const patient = "limits: {load_ms: 60000, hook_ms: 60000}\n"

func TestASessionAndItsDelegatesShareAServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	home := NewHome(t, Setup{
		Shipped: []string{"mcp"},
		Config: patient + fmt.Sprintf("bundles: {mcp: {servers: {s: {%s}, bad: {url: '${UNSET}'}}}}\n", w.unruly()) +
			"guardrails: {rules: [{id: no-env, tool: mcp_s_env, verdict: deny, reason: private}]}",
		Adjust: func(options *engine.Options) {
			options.Settings = map[string]config.Settings{"mcp": {"servers": object{"flagged": object{"command": []any{"true"}}}}}
		},
	})
	s := home.Open()
	w.want(s.Call("mcp_s_echo", `{"text": "hi"}`).Result, "hi")
	w.want(s.Notices(), "mcp: server bad: ", "the variable UNSET is not set")
	if end := s.Call("mcp_s_env", `{}`); end.Status != tool.Denied {
		t.Errorf("the guard let it pass: %+v", end)
	}
	if end := s.Call("mcp_s_fail", `{"text": "no such row"}`); end.Status != tool.Failed {
		t.Errorf("got %+v", end)
	} else {
		w.want(end.Result, "no such row")
	}

	s.Turn("go", modeltest.Call("delegate", `{"task": "junk"}`), modeltest.Call("mcp_s_junk", `{}`))
	w.want(w.read("journal"), "call junk")
	s.Probe().Bundles.Restart(t.Context())
	s.Call("mcp_s_grow", `{"text": "new.tool"}`)
	w.until("the new list", func() bool { return *w.status(s.Services.MCP).ToolCount == 12 })
	w.want(s.Call("mcp_s_new_tool", `{"text": "fresh"}`).Result, "fresh")
	w.wantStarts(1)

	w.want(s.Call("mcp_s_die", `{}`).Result, "MCP server s: the server died by SIGKILL")
	status := s.Command("/mcp").Text
	w.want(status, "s (stdio): failed, 12 tools\n  last error: the server died by SIGKILL", "stderr: out of cheese", "bad (http): failed")
	w.refuse(status, "flagged")
	w.want(s.Command("/mcp refresh s").Text, "s (stdio): running, 11 tools")
	s.Close()
	w.wantAllGone()

	s = home.Open()
	s.Turn("hi")
	requests := s.Server.Requests()
	w.want(string(requests[len(requests)-1].Body), `"mcp_s_echo"`)
	w.wantStarts(2)
}

func TestTheWaitForAListOutlastsOtherDeadlines(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := Start(t, Setup{Shipped: []string{"mcp"}, Config: "limits: {load_ms: 60000, hook_ms: 1000}\n" +
		fmt.Sprintf("bundles: {mcp: {servers: {a: {%s, timeout: 1.5}, b: {%[1]s, timeout: 1.5}}}}", w.unruly("mute"))})
	for range 2 {
		if end := s.Turn("hi"); end.Status != event.OK {
			t.Errorf("got %+v", end)
		}
	}
	w.want(s.Notices(), "server a: cannot start: no answer within 1.5s", "server b: cannot start")
	if notices := All[event.Notice](s); len(notices) != 2 {
		t.Errorf("got %+v", notices)
	}
}
