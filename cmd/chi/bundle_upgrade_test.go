package main

import (
	"strings"
	"testing"

	"github.com/creack/pty"

	"chi/cmd/chi/internal/cli"
	"chi/engine/model/modeltest"
)

// withConflictingUpgrade leaves ./demo with a memory that both it and the user have changed.
func (u user) withConflictingUpgrade(replies ...modeltest.Reply) {
	u.serve("", replies...)
	u.write("work/demo/manifest.yml", "name: demo\nversion: 1.0.0\nfiles: {style.md: ''}\n")
	u.write("work/demo/style.md", "spaces\n")
	u.inProcess("bundle", "install", "./demo")
	u.write("home/.config/chi/memories/style.md", "tabs\n")
	u.write("work/demo/style.md", "4 wide\n")
}

func TestATerminalMergesConflictsInteractively(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.withConflictingUpgrade(modeltest.Call("memory_write", `{"name":"style","scope":"system","content":"tabs, 4 wide"}`), modeltest.Say("Reconciled"))
	cmd := u.command("chi", "bundle", "upgrade", "demo")
	cmd.Env = append(cmd.Env, "TERM=xterm")
	c := u.onConsole(cmd)
	u.check(pty.Setsize(c.tty, &pty.Winsize{Rows: 40, Cols: 100}))
	c.answer("merges the conflicts? [y/N] ", "y\n")
	c.answer("Reconciled", "/exit\r")
	u.wantIn(c.finish(0), "--resume", "Merged style.md.")
	_, status, _ := u.inProcess("bundle", "status", "demo")
	u.wantIn(status, "modified   style.md")
}

func TestTheAgentFlagOpensTheMergeUnaskedAndFailsUntilItIsDone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.withConflictingUpgrade(modeltest.Say("Which one?"), modeltest.Say("Which one?"),
		modeltest.Call("memory_write", `{"name":"style","scope":"system","content":"tabs, 4 wide"}`), modeltest.Say("Reconciled"))
	s := u.onScreen("bundle", "upgrade", "demo", "--agent")
	s.await("❯ Merge the memories", "Which one?", idle)
	text, _ := s.leave(keyCtrlD, cli.ExitFailure)
	if u.wantIn(text, "--agent again"); strings.Contains(text, "[y/N]") {
		t.Errorf("it asked first:\n%s", text)
	}

	s = u.onScreen("bundle", "upgrade", "demo", "--agent")
	s.await("Which one?", idle)
	s.press("both"+keyEnter, "✓ memory_write style", "Reconciled", idle)
	text, _ = s.leave(keyCtrlD, 0)
	u.wantIn(text, "Merged style.md.")
	u.wantIn(u.read("home/.config/chi/memories/style.md"), "tabs, 4 wide")
}
