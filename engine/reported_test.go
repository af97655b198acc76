package engine_test

import (
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/tool"
)

func TestAReportedErrorBlamesNoCode(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Bundles: []Files{Plugin("rows", "", `
		const run = () => { throw chi.error("no such \x1b[2Jrow" + ".".repeat(9000)) };
		chi.tool({name: "find", description: "Finds.", run});
		chi.command({name: "find", run})`)}})
	want := "no such row" + strings.Repeat(".", 9000)
	if end := s.Call("find", `{}`); end.Status != tool.Failed || end.Result != "Error: "+want {
		t.Errorf("the tool gave %s: %.100q", end.Status, end.Result)
	}
	if got := s.Command("/find").Error; got != "bundle rows: "+want {
		t.Errorf("the command gave %.100q", got)
	}
}
