package engine_test

import (
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/event"
	"chi/engine/model/modeltest"
)

func TestOnlyAWholeAnswerIsASuccess(t *testing.T) {
	t.Parallel()
	say, look := modeltest.Say, modeltest.Call("read", `{"path": "a"}`)
	cut := func(text string) modeltest.Reply { return say(text).Finish("length").Usage(1000, 4096) }
	for name, c := range map[string]struct {
		replies         []modeltest.Reply
		answer, failure string
	}{
		"empty once":     {[]modeltest.Reply{look, say(""), say("42")}, "42", ""},
		"always empty":   {[]modeltest.Reply{look, say(""), say("").Think("Hm"), say("\n")}, "\n", "empty message"},
		"cut once":       {[]modeltest.Reply{cut("It is 4"), say("2.")}, "It is 42.", ""},
		"cut very short": {[]modeltest.Reply{say("4").Finish("length"), say("2")}, "42", ""},
		"always cut":     {[]modeltest.Reply{cut("a"), cut("b"), cut("c"), cut("d")}, "abcd", "output limit"},
		"out of steps":   {[]modeltest.Reply{look, look, look, look, cut("a")}, "a", "limit of 5 steps"},
		"filtered":       {[]modeltest.Reply{say("First").Call("write", `{"path": "b", "content": ""}`).Finish("content_filter")}, "First", "content filter"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := Start(t, Setup{Config: "max_steps: 5", Project: Files{"a": "42"}})
			end := s.Turn("go", c.replies...)
			if end.Answer != c.answer || (end.Status == event.Failed) != (c.failure != "") || len(s.Server.Requests()) != len(c.replies) {
				t.Errorf("the turn ended %+v after %d requests", end, len(s.Server.Requests()))
			}
			wantParts(t, end.Error, c.failure)
			for _, call := range All[event.ToolStart](s) {
				if call.Name != "read" {
					t.Errorf("%s was called", call.Name)
				}
			}
			wantValidTurn(t, s)
		})
	}
}

func TestAnAnswerThatFillsTheWindowIsAskedForAgainAfterACompaction(t *testing.T) {
	t.Parallel()
	for name, window := range map[string]int{"unknown": 0, "known": 8192, "thought larger": 200_000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := Start(t, Setup{Project: Files{"a": strings.Repeat("nine bits\n", 500)}})
			s.Services.Model.Current().Window.Set(window)
			s.Call("read", `{"path": "a"}`)
			end := s.Turn("go", modeltest.Say("The ans").Finish("length").Usage(8178, 14), modeltest.Say("the gist"), modeltest.Say("42"))
			if end.Status != event.OK || end.Answer != "42" || end.Usage.Prompt < 8178 || len(All[event.Compacted](s)) != 1 {
				t.Errorf("the turn ended %+v", end)
			}
			if body := string(latestRequest(s).Body); strings.Contains(body, "The ans") || strings.Contains(s.Notices(), "output limit") {
				t.Errorf("the cut answer was kept, or the output limit blamed: %s", s.Notices())
			}
		})
	}
}

func TestAFullWindowWithNothingToCompactFails(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	s.Services.Model.Current().Window.Set(8192)
	wantParts(t, s.Turn("go", modeltest.Say("The ans").Finish("length").Usage(8178, 14)).Error, "no room for the answer", "larger window")
}
