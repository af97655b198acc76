package engine_test

import (
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/bundle/bundletest"
	"chi/engine/memory"
	"chi/engine/model/modeltest"
)

func TestAMemoryInUseOutlastsCompactions(t *testing.T) {
	t.Parallel()
	home := NewHome(t, Setup{Adjust: func(o *engine.Options) {
		Files{"ship.md": "Shipping\nAlways tag first.\n", "tome.md": "Tome\n" + strings.Repeat("Many rules.\n", 1000)}.Write(t, o.Dirs.Memories())
		var err error
		o.Memories, err = memory.Open(memory.Options{Dirs: o.Dirs, Project: o.Project})
		bundletest.Must(t, err)
		o.Model.Window.Set(20_000)
	}})
	s := home.Open()
	s.Turn("go", modeltest.Call("memory_read", `{"name":"ship"}`).Call("memory_read", `{"name":"tome"}`))
	for range 2 {
		s.Turn(strings.Repeat("more ", 2000))
		home.Script(modeltest.Say("the gist"))
		s.Command("/compact")
		s.Close()
		s = home.Resume(s.ID())
		s.Turn("next")
		sent := string(latestRequest(s).Body)
		if wantParts(t, sent, "the gist", "bear on the task: memory tome"); strings.Count(sent, "Always tag first.") != 1 || strings.Contains(sent, "Many rules.") {
			t.Errorf("sent: %s", sent)
		}
	}
}
