package main

import (
	"strings"
	"testing"

	"chi/cmd/chi/internal/cli"
	"chi/engine/model/modeltest"
	"chi/engine/store"
)

// askedBy starts a session whose worker waits on the approval of call, and returns its ID.
func (u user) askedBy(config string, call modeltest.Reply, then ...modeltest.Reply) (string, *modeltest.Server) {
	u.Helper()
	server := u.serve(askAboutNotes[:len(askAboutNotes)-2]+config+"}\n", append([]modeltest.Reply{call}, then...)...)
	u.wantIn(u.ends(cli.ExitQuestion, "chi", "send", "--new", "-m", "go", "--wait"), "1) Allow once", "chi answer ")
	return u.onlySession(), server
}

func TestAParentAgentMayDenyAndOnlyTheUserMayAllow(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	id, server := u.askedBy("", note("a"), note("b"), modeltest.Say("Done."), modeltest.Say("And that."))
	defer u.stop(id)
	const refusal = "may deny an approval but not allow it"
	u.wantIn(u.ends(1, "chi", "answer", id, "allow"), refusal)
	u.wantIn(u.onConsole(u.command("env", "CHI_SESSION=another", "chi", "answer", id, "1")).finish(1), refusal)
	u.wantIn(u.ends(1, "chi", "answer", id, "deny", "--question", "7"), "no such question")
	u.wantIn(u.ends(cli.ExitQuestion, "chi", "send", id, "-m", "and this", "--wait", "--json"), `"status":"question"`, "echo note a")
	u.wantIn(u.run("chi", "send", id, "-m", "/thinking", "--wait"), "Thinking is")

	u.wantIn(u.ends(cli.ExitQuestion, "chi", "answer", id, "deny", "-m", "not that one", "--wait"), "echo note b")
	u.wantIn(server.Requests()[1].Last().Content, "not that one")
	chi := u.onConsole(u.command("chi", "answer", id, "--wait"))
	chi.answer(invitation, "1\n")
	u.wantIn(chi.finish(0), "Done.")
	u.awaitWorkersGone()
	if notes := u.read("work/notes"); notes != "note b\n" || len(server.Requests()) != 4 {
		t.Errorf("%d requests, and the notes %q", len(server.Requests()), notes)
	}
}

func TestAParentAgentMayBeLetAllowOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	alsoProtected := modeltest.Call("execute", `{"command":"echo note b >> ~/.config/chi/config.yml"}`)
	id, _ := u.askedBy(", parent_approvals: once", note("a"), alsoProtected)
	defer u.stop(id)
	u.wantIn(u.ends(1, "chi", "answer", id, "session"), "once, and no further")
	u.wantIn(u.ends(cli.ExitQuestion, "chi", "answer", id, "once", "--wait"), "config.yml")
	u.wantIn(u.ends(1, "chi", "answer", id, "once"), "only the user may allow this")
	u.wantIn(u.read("work/notes"), "note a")
}

func TestASessionsCommandCannotApproveOnItsTerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve(askAboutNotes, note("a"), modeltest.Say("Done."))
	chi := u.onConsole(u.command("env", "CHI_SESSION=another", "chi", "-p", "go"))
	chi.answer(invitation, "1\n")
	u.wantIn(chi.finish(0), "may deny an approval but not allow it", "execute denied")
	if notes := u.read("work/notes"); notes != "" {
		t.Errorf("the call ran: %q", notes)
	}
}

func TestEachMessageRecordsWhoSentIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	own := modeltest.Call("execute", `{"command":"chi send $CHI_SESSION -m x --wait; chi send $CHI_SESSION -m '/thinking high'"}`)
	server := u.serve("", own, modeltest.Say("Sent."), modeltest.Say("Read."), modeltest.Say("Hello."))
	u.run("chi", "-p", "go")
	id := u.onlySession()
	u.wantIn(server.Requests()[1].Last().Content, "cannot wait for its answer", id)
	u.onConsole(u.command("chi", "send", id, "-m", "by hand", "--wait")).finish(0)
	u.awaitWorkersGone()

	var said []string
	u.check(u.history(id).Each(func(entry store.Entry, _ bool) {
		if entry.Origin != "" {
			said = append(said, string(entry.Origin)+": "+entry.Message.Text)
		}
	}))
	if got := strings.Join(said, "|"); got != "user: go|parent: /thinking high|user: by hand" {
		t.Errorf("the log holds %s", got)
	}
}
