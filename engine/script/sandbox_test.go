package script

import (
	"os"
	"slices"
	"testing"

	"chi/engine/script/wire"
)

func TestALayerWorksOnlyOnEvidence(t *testing.T) {
	t.Parallel()
	const works, fails, absent = LayerWorks, LayerFails, LayerUnsupported
	other := os.Getpid() + 1
	for name, test := range map[string]struct {
		got  []Layer
		want []LayerState
	}{
		"unconfined": {judge(wire.Inspection{Pid: other, Variables: 3}, "Name:\tchi\nNoNewPrivs:\t0\n", false, true), []LayerState{fails, fails, fails, fails, fails}},
		"no seccomp": {judge(wire.Inspection{Pid: other, Reserve: true}, "Name:\tchi\nNoNewPrivs:\t1\n", true, true), []LayerState{works, works, works, works, fails}},
		"macOS":      {judge(wire.Inspection{Pid: other}, "", true, false), []LayerState{works, works, absent, absent, absent}},
	} {
		if !slices.EqualFunc(test.got, test.want, func(layer Layer, state LayerState) bool { return layer.State == state }) {
			t.Errorf("%s: got %v, want %v", name, test.got, test.want)
		}
	}
}
