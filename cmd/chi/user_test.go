package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"chi/engine/model/modeltest"
)

// A user runs real chi processes, for what a transcript cannot do: signals,
// terminals and broken pipes. Their root holds home, tmp and the working folder, work.
type user struct {
	*testing.T
	root string
}

func newUser(t *testing.T) user {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	u := user{t, root}
	u.check(err)
	for _, name := range []string{"home", "tmp", "work"} {
		u.check(os.Mkdir(u.path(name), 0o700))
	}
	return u
}

func (u user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) path(name string) string { return filepath.Join(u.root, name) }

func (u user) write(name, text string) {
	u.Helper()
	u.check(os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	u.check(os.WriteFile(u.path(name), []byte(text), 0o600))
}

// read returns a file's text, or "" if there is no such file.
func (u user) read(name string) string {
	text, _ := os.ReadFile(u.path(name))
	return string(text)
}

// serve makes a server with these replies the user's model. Their config.yml ends with more.
func (u user) serve(more string, replies ...modeltest.Reply) *modeltest.Server {
	u.Helper()
	server := modeltest.Start(u, replies...)
	u.write("home/.config/chi/config.yml", "model: local:m\n"+hostConfig(server.URL)+more)
	return server
}

// command prepares a program in the working folder. One that hangs is killed, which fails the test.
func (u user) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.Context(), time.Minute)
	u.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = u.path("work"), u.environ()
	return cmd
}

func (u user) environ() []string {
	return []string{
		"HOME=" + u.path("home"), "TMPDIR=" + u.path("tmp"), "PATH=" + os.Getenv("PATH"),
		"LOCAL_KEY=key-for-local", "GORACE=atexit_sleep_ms=0",
	}
}

// run runs a program that must succeed, and returns its stdout.
func (u user) run(program string, args ...string) string {
	u.Helper()
	var stderr strings.Builder
	cmd := u.command(program, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		u.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(stdout)
}

func (u user) wantExit(cmd *exec.Cmd, status int) {
	u.Helper()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != status {
		u.Fatalf("%s ended with %v, want exit status %d", cmd, err, status)
	}
}

func (u user) wantIn(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (u user) wantNoTemporaryFiles() {
	u.Helper()
	if left, err := os.ReadDir(u.path("tmp")); err != nil || len(left) > 0 {
		u.Errorf("left in TMPDIR: %v, %v", left, err)
	}
}

// A console is a pseudo-terminal with chi in its foreground.
type console struct {
	user
	cmd    *exec.Cmd
	tty    *os.File
	unread []byte
}

// onConsole starts cmd with a terminal for each stream that it does not have yet.
func (u user) onConsole(cmd *exec.Cmd) *console {
	u.Helper()
	tty, err := pty.Start(cmd)
	u.check(err)
	u.Cleanup(func() { _ = tty.Close() })
	return &console{user: u, cmd: cmd, tty: tty}
}

// await returns what is shown from the last await up to and including text.
func (c *console) await(text string) string {
	c.Helper()
	for chunk := make([]byte, 4096); !bytes.Contains(c.unread, []byte(text)); {
		n, err := c.tty.Read(chunk)
		if c.unread = append(c.unread, chunk[:n]...); err != nil {
			c.Fatalf("the terminal closed before it showed %q:\n%s", text, c.unread)
		}
	}
	before, after, _ := bytes.Cut(c.unread, []byte(text))
	c.unread = after
	return string(before) + text
}

// answer waits for an invitation, types keys, and returns what was shown until then.
func (c *console) answer(invitation, keys string) string {
	c.Helper()
	shown := c.await(invitation)
	_, err := c.tty.WriteString(keys)
	c.check(err)
	return shown
}

// finish returns the rest of what is shown, once chi has ended with that status.
func (c *console) finish(status int) string {
	c.Helper()
	rest, _ := io.ReadAll(c.tty) // Linux ends a closed terminal with an error
	c.wantExit(c.cmd, status)
	return string(c.unread) + string(rest)
}
