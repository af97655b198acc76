package builtins_test

import (
	"testing"

	. "chi/builtins/sessiontest"
)

func TestAMissingToolTellsHowToMendEachBundleThatIsNotRunning(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Bundles: []Files{Plugin("a", "", `chi.on("nope", () => {})`), Plugin("b", "", `fetch("x")`)}})
	wantText(t, s.Call("absent", `{}`).Result, "hint: the events are", "hint: use ctx.fetch", "hint: the tools are")
}
