package bundles_test

import (
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
)

// A shipped bundle's description must name its commands for this to hold.
func TestAShippedCommandSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	bare := NewHome(t, Setup{})
	without, with := bare.Open(), Start(t, Setup{Shipped: bare.Registry.ShippedNames()})
	checked := 0
	for _, command := range with.Probe().Bundles.Plugins().Commands() {
		if command.Bundle == "" {
			continue
		}
		checked++
		if got := without.Command("/" + command.Name).Error; !strings.Contains(got, "run chi bundle install "+command.Bundle+",") {
			t.Errorf("/%s gave %q", command.Name, got)
		}
	}
	if checked == 0 {
		t.Error("no shipped bundle has a command")
	}
}
