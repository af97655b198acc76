package main

import (
	"testing"

	"github.com/creack/pty"

	"chi/engine/model/modeltest"
)

func TestATerminalMergesConflictsInteractively(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve("", modeltest.Call("memory_write", `{"name":"style","scope":"system","content":"tabs, 4 wide"}`), modeltest.Say("Reconciled"))
	u.write("work/demo/manifest.yml", "name: demo\nversion: 1.0.0\nfiles: {style.md: ''}\n")
	u.write("work/demo/style.md", "spaces\n")
	u.inProcess("bundle", "install", "./demo")
	u.write("home/.config/chi/memories/style.md", "tabs\n")
	u.write("work/demo/style.md", "4 wide\n")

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
