package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chi/cmd/chi/sessionscmd"
	"chi/engine/model/modeltest"
	"chi/engine/store"
)

const sessionsDir = "home/.local/state/chi/sessions"

// bothAPIs names a model of each API. The first is the default.
func bothAPIs() []string { return []string{"chat:m", "messages:m"} }

// serveBothAPIs makes one server the host of both.
func (u user) serveBothAPIs(answer func(modeltest.Request) modeltest.Reply) *modeltest.Server {
	server := modeltest.StartFunc(u, answer)
	u.write("home/.config/chi/config.yml", fmt.Sprintf(`model: chat:m
hosts:
  chat: {url: %[1]s, models: {m: {context: 100000}}}
  messages: {url: %[1]s, api: anthropic, models: {m: {context: 100000}}}
`, server.URL))
	return server
}

func echo(request modeltest.Request) modeltest.Reply {
	return modeltest.Say("heard " + request.Last().Content)
}

// ends runs a program that must end with status, and returns its stdout and stderr.
func (u user) ends(status int, program string, args ...string) string {
	u.Helper()
	cmd := u.command(program, args...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		u.Fatalf("%s ended with %v, want exit status %d\n%s", cmd, err, status, output)
	}
	return string(output)
}

// onlySession returns the ID of the user's one session.
func (u user) onlySession() string {
	u.Helper()
	listed, err := store.List(u.path(sessionsDir))
	if len(listed) != 1 {
		u.Fatalf("the sessions are %+v, %v", listed, err)
	}
	return listed[0].ID
}

// The fixture is what release 0.1 left when its worker was killed. Never change it: add another beside it.
func TestASessionOfTheFirstReleaseGoesOn(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serveBothAPIs(echo)
	u.check(os.CopyFS(u.path(sessionsDir), os.DirFS("testdata/sessions_release_0_1")))
	id := u.onlySession()

	var shown sessionscmd.Shown
	u.check(json.Unmarshal([]byte(u.run("chi", "sessions", "show", id, "--json")), &shown))
	if shown.Title != "Which fruit is listed?" || len(shown.Messages) != 11 || len(shown.Waiting) != 1 {
		t.Errorf("shown: %+v", shown)
	}
	u.run("chi", "bundle", "install", "cost-cap")
	u.wantIn(u.ends(0, "chi", "--resume", id, "--model", "chat:m", "-p", "/cap"), "$1.00 spent; the cap is $7.00", "is gone; it goes on in")

	sent := server.Requests()[0]
	u.wantIn(string(sent.Body), "which lists pears", "A black dot.", "Publish it.", "Interrupted: ")
	if sent.Last().Content != "Then say goodbye." || len(sent.Images()) != 1 || sent.ReasoningEffort != "low" || strings.Contains(string(sent.Body), "Which fruit") {
		t.Errorf("sent: %s", sent.Body)
	}
}

func TestAResumedSessionKeepsItsModelUntilAnotherIsNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serveBothAPIs(echo)
	u.run("chi", "-p", "one")
	u.run("chi", "--continue", "-p", "two", "--model", "messages:m")
	u.run("chi", "--continue", "-p", "three")
	requests := server.Requests()
	if requests[0].API != "openai" || requests[1].API != "anthropic" || !requests[2].Extends(requests[1]) {
		t.Errorf("requests:\n%s\n%s", requests[1].Body, requests[2].Body)
	}
	u.wantIn(string(requests[1].Body), "heard one")
}

func TestAFullDiskStopsTheTurnAndHarmsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("work/long", strings.Repeat("nine bits\n", 3000))
	server := u.serve("", modeltest.Call("read", `{"path":"long"}`).Call("write", `{"path":"after","content":"x"}`), modeltest.Say("Done."))
	output := u.ends(1, "sh", "-c", "ulimit -f 16; exec chi -p go --json")
	u.wantIn(output, "write the session log: ", "free some disk space")
	if strings.Contains(output, `"tool_end"`) || u.read("work/after") != "" {
		t.Errorf("the turn went on:\n%s", output)
	}
	if output = u.ends(0, "chi", "--continue", "-p", "again"); strings.Contains(output, "damaged") {
		t.Error(output)
	}
	u.wantIn(string(server.Requests()[1].Body), `"go"`, "Interrupted: ")
}

func TestAKilledScratchSessionIsSweptAway(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	hang := modeltest.Hang()
	u.serve("", hang)
	chi := u.command("chi", "scratch", "-p", "secret")
	u.check(chi.Start())
	<-hang.Reached()
	u.wantIn(u.run("chi", "sessions", "list"), "live,scratch")
	u.check(chi.Process.Kill())
	u.wantExit(chi, -1)
	u.wantIn(u.run("chi", "sessions", "list", "--all"), "no sessions")
	if left, _ := os.ReadDir(u.path(sessionsDir)); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

func TestALiveSessionInALongFolderIsPrivateAndHasOneWriter(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	hang := modeltest.Hang()
	u.serve("", hang, modeltest.Say("Back."))
	state := u.path(strings.Repeat("a long name/", 30))
	within := func(args ...string) []string { return append([]string{"XDG_STATE_HOME=" + state, "chi"}, args...) }
	id := strings.TrimSpace(u.run("env", within("send", "--new", "-m", "go")...))
	<-hang.Reached()

	u.check(filepath.WalkDir(state+"/chi", func(path string, entry fs.DirEntry, err error) error {
		u.check(err)
		info, err := entry.Info()
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
		return err
	}))
	u.wantIn(u.ends(1, "env", within("--resume", id, "-p", "mine")...), "open in another process", "chi send "+id)
	u.wantIn(u.ends(1, "env", within("sessions", "delete", id)...), "chi sessions stop "+id)
	u.wantIn(u.run("env", within("sessions", "stop", id)...), "Stopped")
	u.wantIn(u.run("env", within("--resume", id, "-p", "mine")...), "Back.")
}
