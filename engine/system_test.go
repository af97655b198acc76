package engine_test

import (
	"testing"
	"time"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/model/modeltest"
)

func TestTheSystemPromptHoldsAcrossAResumeAndAFork(t *testing.T) {
	t.Parallel()
	now, added := time.Date(2031, 3, 4, 23, 59, 0, 0, time.UTC), "Speak French."
	s := Start(t, Setup{
		Project: Files{".git": "gitdir: meta/tree", "meta/tree/commondir": "..", "meta/HEAD": "ref: refs/heads/main\n", "meta/tree/HEAD": "ref: refs/heads/fix/login\n"},
		Config:  "sandbox: {write: [~/out], hosts: [example.com]}",
		Adjust:  func(o *engine.Options) { at := now; o.Now, o.System = func() time.Time { return at }, added },
	})
	s.Turn("go", modeltest.Call("delegate", `{"task": "help"}`))
	first := latestRequest(s)
	wantParts(t, first.System(), "2031-03-04", `"fix/login"`, "~/out", "example.com", "uncommitted work", added)
	wantParts(t, s.Server.Requests()[1].System(), added)
	fork, err := s.Services.Relatives.Fork("", "", s.Services.Conversation.Messages())
	if err != nil {
		t.Fatal(err)
	}
	s.Close()

	now, added = now.Add(time.Hour), ""
	Files{"meta/tree/HEAD": "ref: refs/heads/other\n"}.Write(t, s.Services.Project.Cwd)
	for _, id := range []string{s.ID(), fork} {
		later := s.Resume(id)
		if later.Turn("go on"); !latestRequest(later).Extends(first) {
			t.Errorf("the prompt changed to:\n%s", latestRequest(later).System())
		}
	}
	fresh := s.Open()
	fresh.Turn("go")
	wantParts(t, latestRequest(fresh).System(), "2031-03-05", `"other"`)
}
