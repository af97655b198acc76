package config

import (
	"strings"
	"testing"
)

func TestMCPServersOutOfPlaceGetAWarning(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"{mcpServers: {a: {command: [a]}}}", "{a: {command: [a]}}"} {
		config, err := load(t, "bundles: {mcp: "+text+"}")
		if err != nil || len(config.Warnings) != 1 || !strings.Contains(config.Warnings[0].Error(), "servers go under bundles.mcp.servers") {
			t.Errorf("%s gave %v, %v", text, config.Warnings, err)
		}
	}
}
