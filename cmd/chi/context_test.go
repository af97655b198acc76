package main

import (
	"strings"
	"syscall"
	"testing"

	"chi/engine/model/modeltest"
)

// newSession runs a turn in a new session, and returns its id.
func (u user) newSession() string {
	u.Helper()
	_, rest, _ := strings.Cut(u.run("chi", "--json", "-p", "go"), `"session_id":"`)
	id, _, _ := strings.Cut(rest, `"`)
	return id
}

func TestARemovedSourceStaysOutAfterAResume(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve("", modeltest.Say("1"), modeltest.Say("2"), modeltest.Say("3"))
	u.write("tracker/manifest.yml", "name: tracker\nversion: 1.0.0\nplugin: {file: plugin.js}\nscripts: {t.js: ''}\n"+
		`context_providers: [{match: '^t://(\d)', name: 't-\1', script: t.js}]`)
	u.write("tracker/plugin.js", `export default (chi) => void chi.on("session_start", async (_, { context, notify }) =>
		notify("got " + await context.attach({ url: "t://1" }) + ", declined " + await context.declined("t-1")));`)
	u.write("tracker/scripts/t.js", `export default async (_, { context }) => "with " + await context.attach({ url: "t://2" }) + " in " + (await context.list()).map((s) => s.name);`)
	u.run("chi", "bundle", "install", "../tracker")
	id := u.newSession()
	chiContext := func(args ...string) string {
		return u.run("chi", append([]string{"context"}, append(args, "--session", id)...)...)
	}

	chiContext("rm", "t://1")
	u.wantIn(u.run("chi", "--json", "--resume", id, "-p", "go"), "got null, declined true")
	if listed := chiContext("ls"); strings.Contains(listed, "t-1") {
		t.Errorf("it is back:\n%s", listed)
	}
	chiContext("add", "t://1")
	u.wantIn(u.run("chi", "--json", "--resume", id, "-p", "go"), "got t-1, declined false")

	// Under chi context refresh, a provider's ctx.context is the named session's.
	chiContext("add", "t://3")
	chiContext("rm", "t-2")
	chiContext("refresh", "t-3")
	u.wantIn(chiContext("show", "t-3"), "with null in t-1,t-3")
}

func TestTwoProcessesShareOneRefresh(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("waiter/manifest.yml", "name: waiter\nversion: 1.0.0\nplugin: {file: plugin.js}\n")
	u.write("waiter/plugin.js", `export default (chi) => void chi.command({ name: "wait", async run(_, ctx) {
		const fetched = async () => (await ctx.context.list())[0].fetchedAt;
		ctx.notify("fetched at " + await fetched());
		while (!await fetched()) await new Promise((resolve) => setTimeout(resolve, 10));
	} });`)
	u.run("chi", "bundle", "install", "../waiter")
	u.check(syscall.Mkfifo(u.path("work/gate"), 0o600))
	u.run("chi", "context", "add", "slow", "--project", "--cmd", "echo ran >> runs; cat gate")

	var listed []*console
	for range 2 {
		session := u.onConsole(u.command("chi", "-p", "/wait"))
		session.await("fetched at null")
		listed = append(listed, session)
	}
	u.run("sh", "-c", "echo text > gate")
	for _, session := range listed {
		session.finish(0)
	}
	if runs := u.read("work/runs"); runs != "ran\n" {
		t.Errorf("the command's runs: %q", runs)
	}
}
