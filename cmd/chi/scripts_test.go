package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"chi/engine/model/modeltest"
)

func TestTheFirstRequestIsUnder8KB(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serve("", modeltest.Say("Hello."))
	u.write("work/.git/HEAD", "ref: refs/heads/main\n")
	u.run("chi", "bundle", "install", "core", "--yes")
	u.run("chi", "-p", "hi")
	if size := len(server.Requests()[0].Body); size >= 8000 {
		t.Errorf("it is %d bytes", size)
	}
}

func TestTheSystemPromptNamesOnlyToolsOnOffer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	done := modeltest.Say("Done.")
	server := u.serve("toolkits: {look: [read], run: [execute, edit], recall: [memory_read]}\n", done, done, done, done)
	u.run("chi", "-p", "hi")
	all := server.Requests()[0].ToolNames()
	for i, toolkit := range []string{"look", "run", "recall"} {
		u.run("chi", "-p", "hi", "--toolkit", toolkit)
		request := server.Requests()[i+1]
		own, _, _ := strings.Cut(request.System(), "<memories>")
		own = regexp.MustCompile(`Sandbox: .*`).ReplaceAllString(own, "") // where write is a verb
		for _, word := range regexp.MustCompile(`\w+`).FindAllString(own, -1) {
			if slices.Contains(all, word) && !slices.Contains(request.ToolNames(), word) {
				t.Errorf("under %s, the prompt names %s:\n%s", toolkit, word, own)
			}
		}
	}
}

func TestSystemAndMaxSteps(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	look, done := modeltest.Call("read", `{"path": "a"}`), modeltest.Say("Done.")
	server := u.serve("", look, look, look, look, done, done)
	u.wantIn(u.ends(1, "chi", "-p", "go", "--system", "Speak French.", "--max-steps", "2"), "limit of 2 steps", "--max-steps")
	u.run("chi", "--continue", "-p", "go on")
	u.run("chi", "--continue", "-p", "again", "--system", "Speak Welsh.")
	requests := server.Requests()
	if kept := requests[0].System(); !strings.Contains(kept, "Speak French.") || requests[4].System() != kept ||
		requests[5].System() != strings.Replace(kept, "French", "Welsh", 1) {
		t.Errorf("the system prompts were:\n%s\n%s\n%s", kept, requests[4].System(), requests[5].System())
	}
	for _, bad := range []string{"0", "-1", "many"} {
		u.wantIn(u.ends(2, "chi", "-p", "go", "--max-steps", bad), "want a whole number from 1")
	}
}

func TestSchema(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	say := modeltest.Say
	server := u.serve("",
		modeltest.Call("delegate", `{"task": "count"}`), say("Prose, from the delegate."), say(`{"count": 3}`), say("```json\n{\"n\": 3}\n```"),
		say("three"), say("three"), say("three"))
	u.write("work/s.json", `{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}`)
	if got := u.run("chi", "-p", "Count", "--schema", "s.json"); got != `{"n":3}`+"\n" {
		t.Errorf("stdout is %q", got)
	}
	u.wantIn(server.Requests()[0].Last().Content, `"required":["n"]`)
	u.wantIn(server.Requests()[3].Last().Content, "n is missing")

	failing := u.command("chi", "-p", "Count", "--schema", "s.json")
	if stdout, _ := failing.Output(); len(stdout) > 0 || failing.ProcessState.ExitCode() != 1 {
		t.Errorf("an answer that never fits gave %q, and %s", stdout, failing.ProcessState)
	}
	u.wantIn(u.ends(1, "chi", "-p", "/bundles", "--schema", "s.json"), "no answer to fit the schema")
	u.wantIn(u.ends(2, "chi", "-p", "Count", "--schema", "gone.json"), "gone.json")
	u.wantIn(u.ends(2, "chi", "--schema", "s.json"), "add -p")
}
