package main

import (
	"strings"
	"testing"

	"chi/engine/model/modeltest"
)

const (
	askAboutNotes = "guardrails: {rules: [{id: notes, command: '^echo note', verdict: ask, reason: takes a note}]}\n"
	invitation    = "or type why not: "
)

// note is a call that the rule asks about, and that leaves a trace if it runs.
func note(word string) modeltest.Reply {
	return modeltest.Call("execute", `{"command":"echo note `+word+` >> notes"}`)
}

func TestEachApprovalCoversWhatItSays(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		scope string
		// answers are typed in a turn that notes a, a again, and b.
		answers []string
		notes   string
		// later is the verdict, afterwards, on noting a.
		later string
	}{
		{"once", []string{"1", "n", "5"}, "note a\n", "ask"},
		{"session", []string{"2", "n"}, "note a\nnote a\n", "ask"},
		{"repo", []string{"3", "n"}, "note a\nnote a\n", "allow"},
		{"rule", []string{"4"}, "note a\nnote a\nnote b\n", "allow"},
	} {
		t.Run(c.scope, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.serve(askAboutNotes, note("a"), note("a"), note("b"), modeltest.Say("Done."))
			chi := u.onConsole(u.command("chi", "-p", "go"))
			for _, answer := range c.answers {
				u.wantIn(chi.answer(invitation, answer+"\n"), "call:   echo note", "folder: "+u.path("work"), "reason: takes a note", "rule:   notes")
			}
			chi.finish(0)
			if got := u.read("work/notes"); got != c.notes {
				t.Errorf("the notes are %q, want %q", got, c.notes)
			}
			u.wantIn(u.run("chi", "guardrails", "explain", "--", "echo note a >> notes"), "verdict: "+c.later)
		})
	}
}

func TestAWriteIsShownAsADiffAndDeniedWithAReason(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("outside.txt", "old\n")
	server := u.serve("",
		modeltest.Call("edit", `{"path":"../outside.txt","old_text":"old","new_text":"new"}`),
		modeltest.Call("write", `{"path":"../outside.txt","content":"whole\n"}`), modeltest.Say("Done."))
	chi := u.onConsole(u.command("chi", "-p", "go"))
	u.wantIn(chi.answer(invitation, "9\n"), "write-outside-repo", "│ -old", "│ +new")
	chi.answer(invitation, "leave that file alone\n")
	u.wantIn(chi.answer(invitation, "\x04"), "│ -old", "│ +whole")
	chi.finish(0)
	requests := server.Requests()
	u.wantIn(requests[1].Last().Content, "leave that file alone", "another way")
	u.wantIn(requests[2].Last().Content, "did not allow it")
	u.wantIn(u.read("outside.txt"), "old")
}

func TestAnApprovalCoversWorktreesUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("sh", "-ec", `git init -q; git init -q --bare ../remote.git
		git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first; git worktree add -q ../second`)
	u.serve("", modeltest.Call("execute", `{"command":"git push -q ../remote.git HEAD:refs/heads/pushed"}`), modeltest.Say("Done."))
	chi := u.onConsole(u.command("chi", "-p", "go"))
	chi.answer(invitation, "4\n")
	chi.finish(0)
	u.wantIn(u.run("git", "-C", "../remote.git", "branch"), "pushed")

	explain := func(dir, line string) string {
		return u.run("sh", "-c", `cd "$0" && chi guardrails explain -- "$1"`, dir, line)
	}
	u.wantIn(explain("../second", "git push"), "verdict: allow")
	u.wantIn(explain("../second", "git push && git reset --hard"), "rule: git-discard")
	u.wantIn(explain("../tmp", "git push"), "rule: git-push")
	u.wantIn(u.run("chi", "guardrails", "list"), "\n1  ", " rule ", u.path("work"), "git-push")
	u.wantIn(u.run("chi", "guardrails", "revoke", "1"), "Revoked approval 1 (git-push)")
	u.wantIn(explain("../second", "git push"), "rule: git-push")
}

func TestCtrlCWithdrawsAQuestion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve(askAboutNotes, note("a"))
	chi := u.onConsole(u.command("chi", "-p", "go"))
	chi.answer(invitation, "\x03")
	u.wantIn(chi.finish(130), "withdrawn")
	if notes := u.read("work/notes"); notes != "" {
		t.Errorf("the call ran: %q", notes)
	}
}

func TestPipedInputAnswersNoQuestion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serve(askAboutNotes, note("a"), modeltest.Say("Done."))
	chi := u.onConsole(u.command("sh", "-c", "echo 1 | chi -p go --stdin > answer"))
	chi.answer(invitation, "not now\n")
	chi.finish(0)
	u.wantIn(server.Requests()[1].Last().Content, "not now")
	u.wantIn(u.read("work/answer"), "Done.")
}

func TestConsentOnATerminal(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		line, keys string
		status     int
		want       string
	}{
		{"install ../b", "y\n", 0, "Installed b 1.0.0"},
		{"install ../b", "\n", 1, "b was not installed"},
		{"try ../b -p go", "yes\n", 0, "Tried."},
		{"try ../b -p go", "n\n", 1, "b was not tried"},
		{"try ../b -p go", "\x03", 130, ""},
	} {
		t.Run(c.line+c.keys, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.write("b/manifest.yml", "name: b\nversion: 1.0.0\npermissions: {net: [example.com]}\n")
			u.write("b/try.yml", "- say: Tried.\n")
			chi := u.onConsole(u.command("chi", strings.Fields("bundle "+c.line)...))
			u.wantIn(chi.answer("[y/N] ", c.keys), "example.com", "read the conversation and instruct the model")
			u.wantIn(chi.finish(c.status), c.want)
			u.wantNoTemporaryFiles()
			if installed := u.read("home/.config/chi/bundles/system/b/install.json") != ""; installed != strings.HasPrefix(c.want, "Installed") {
				t.Errorf("installed: %v", installed)
			}
		})
	}
}

func TestATrialAsksAtItsCostCap(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve("", note("a").Cost(1.5), modeltest.Say("Went on.").Cost(0.25))
	u.write("b/manifest.yml", "name: b\nversion: 1.0.0\n")
	chi := u.onConsole(u.command("chi", "bundle", "try", "../b", "-p", "go"))
	u.wantIn(chi.answer("Choose 1-3: ", "1\n"), "$1.50 spent, and the cap is $1.00")
	u.wantIn(chi.finish(0), "answered: Raise the cap", "Went on.", "Cost:    $1.7500")
}
