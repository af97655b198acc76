package builtins_test

import (
	"slices"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/event"
)

func TestOnlyADevInstallsConsoleIsShown(t *testing.T) {
	t.Parallel()
	chatty := func(name string) Files {
		return Plugin(name, "", `chi.command({name: "`+name+`", run(_, ctx) {
			console.debug("%s\x1b[2J", "n:", {n: 1}); ctx.log.info("quiet", {text: "x"})
			for (let i = 0; i < 150; i++) console.warn(i)
			ctx.notify("done")
		}})`)
	}
	s := Start(t, Setup{Config: patient, Bundles: []Files{chatty("copy")}, Dev: []Files{chatty("linked")}})
	s.Command("/copy")
	s.Command("/linked")
	Await(s, func(e event.Notice) bool { return e.Bundle == "linked" && e.Text == "done" })
	lines := All[event.Console](s)
	if want := []event.Console{{Bundle: "linked", Level: event.Info, Text: "n: {n: 1}"}, {Bundle: "linked", Level: event.Warn, Text: "0"}}; len(lines) != 151 || !slices.Equal(lines[:2], want) {
		t.Errorf("got %+v", lines)
	}
}
