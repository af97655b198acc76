package config

import (
	"fmt"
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

func TestAServersMistakeIsNamedOnceWithoutStartingIt(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		"command: a, args: [b]": "the arguments belong in command",
		"url: a.invalid/mcp":    "want an address that starts with",
		"url: '${ADDRESS}'":     "<nil>",
		"url: HTTP://a.invalid": "<nil>",
	} {
		config, err := load(t, "bundles: {mcp: {servers: {s: {"+keys+"}}}}")
		if err != nil || len(config.Warnings) != 0 || !strings.Contains(fmt.Sprint(config.MCP[0].Fault), want) {
			t.Errorf("%s gave %+v, %v, %v", keys, config.MCP, config.Warnings, err)
		}
	}
}
