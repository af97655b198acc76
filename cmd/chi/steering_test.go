package main

import (
	"os"
	"testing"

	"chi/engine/model/modeltest"
)

func TestApprovingAPlanInTheTerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	touch := modeltest.Call("execute", `{"command":"touch made"}`)
	u.serve("", touch, modeltest.Call("propose_plan", `{"plan":"1. Make the file"}`), touch, modeltest.Say("Made."))
	u.run("chi", "bundle", "install", "plan", "--yes")
	s := u.onScreen()
	s.press("/plan make it"+keyEnter, "✗ execute touch made", "Make the file", "Carry out this plan?", armed)
	if _, err := os.Stat(u.path("project/made")); err == nil {
		t.Error("the file was made before the plan was approved")
	}
	s.press("1"+keyEnter, "✓ execute touch made", "Made.", idle)
	u.read("project/made")
	s.leave(keyCtrlD, 0)
}

func TestABundlesCommandOpensAnotherSession(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve("")
	u.write("away/manifest.yml", "name: away\nversion: 1\nplugin: plugin.js\npermissions: {sessions: true}\n")
	u.write("away/plugin.js", `export default (chi) => chi.command({name: "away", async run(_, ctx) {
		await ctx.sessions.open(await ctx.sessions.fork({messages: [{role: "user", content: "handed over"}]}));
		return "leaving";
	}})`)
	u.run("chi", "bundle", "install", u.path("away"), "--yes")
	s := u.onScreen()
	s.press("/away"+keyEnter, "leaving", "handed over", idle)
	s.leave(keyCtrlD, 0)
}
