package testkit

import (
	"context"
	"encoding/json"

	"chi/engine/mcp"
)

// cannedServers are the MCP servers of js/mcp.js.
type cannedServers struct{ in *instance }

func (c cannedServers) Servers(ctx context.Context) (statuses []mcp.Status, err error) {
	err = c.in.ask(ctx, "mcpServers", nil, &statuses)
	return statuses, err
}

func (c cannedServers) Tools(ctx context.Context, server string, refresh bool) (tools []mcp.Tool, err error) {
	err = c.in.ask(ctx, "mcpTools", map[string]any{"server": server, "refresh": refresh}, &tools)
	return tools, err
}

func (c cannedServers) Call(ctx context.Context, server, tool string, args json.RawMessage) (result mcp.Result, err error) {
	err = c.in.ask(ctx, "mcpCall", map[string]any{"server": server, "tool": tool, "args": args}, &result)
	return result, err
}
