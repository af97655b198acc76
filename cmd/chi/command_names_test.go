package main

import "testing"

func TestTheTerminalYieldsANameThatABundleHasJustTaken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve("")
	u.installDev("tape", `export default (chi) => chi.command({name: "ping", description: "Answer.", run: () => "pong"})`)
	s := u.onScreen()
	s.press("/ping"+keyEnter, "pong", idle)
	u.write("tape/plugin.js", `export default (chi) => chi.command({name: "rewind", description: "Wind.", run: () => "wound back"})`)
	s.await("reloaded")
	s.press(pasted("/rewind")+keyEnter, "wound back") // typing the slash would fetch the commands
	s.press("/chi:rewind"+keyEnter, "There is no earlier prompt")
	s.leave(keyCtrlD, 0)
}
