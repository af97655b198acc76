package command_test

import (
	"slices"
	"testing"

	"chi/engine/command"
)

func TestALaterNameYieldsToABundles(t *testing.T) {
	t.Parallel()
	table := command.Table{
		Own:     []command.Command{{Name: "model"}, {Name: "later"}},
		Bundles: func() []command.Command { return []command.Command{{Name: "later", Bundle: "b"}} },
	}
	for text, owner := range map[string]string{"/later x": "b", "/chi:later x": "", "/chi:model\nx": ""} {
		line, _ := command.Parse(text)
		if found, ok := table.Lookup(line.Name); !ok || found.Bundle != owner || line.Text != "x" {
			t.Errorf("%q is %+v, and calls %+v", text, line, found)
		}
	}
	var names []string
	for _, listed := range table.List() {
		names = append(names, listed.Name)
	}
	if !slices.Equal(names, []string{"model", "chi:later", "later"}) {
		t.Errorf("the list is %q", names)
	}
	for name, want := range map[string]bool{"later": true, "unknown": true, "chi:later": false, "chi:exit": false, "exit": false, "model": false} {
		if table.MayOffer("b", name) != want {
			t.Errorf("a card may offer /%s: %t", name, !want)
		}
	}
}
