package engine_test

import (
	"slices"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/tool"
)

// unhurried keeps a loaded machine from passing a limit that is not the point.
const unhurried = "limits: {load_ms: 60000, hook_ms: 60000}\n"

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

func wantCall(t *testing.T, end event.ToolEnd, status tool.Status, parts ...string) {
	t.Helper()
	if end.Status != status {
		t.Errorf("%s %s ended %s, want %s: %s", end.Name, end.Args, end.Status, status, end.Result)
	}
	wantParts(t, end.Result, parts...)
}

func latestRequest(s *Session) modeltest.Request {
	requests := s.Server.Requests()
	return requests[len(requests)-1]
}

// wantOffered runs a turn, and wants those of names, and no others of them, among its tools.
func wantOffered(t *testing.T, s *Session, names map[string]bool) {
	t.Helper()
	s.Turn("which tools are there?")
	offered := latestRequest(s).ToolNames()
	for name, want := range names {
		if slices.Contains(offered, name) != want {
			t.Errorf("the tools are %v; want %s among them: %t", offered, name, want)
		}
	}
}
