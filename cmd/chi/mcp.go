package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"chi/engine/bundle"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/mcp/importer"
)

func mcpCommand() command {
	return command{
		name:    "mcp",
		summary: "Take over MCP servers from another program.",
		subcommands: []command{{
			name: "import", operands: "FILE",
			summary: "Add the servers of a .mcp.json to config.yml.",
			details: "No server is started, and none in config.yml is replaced. In a session, /mcp shows their state.",
			setup:   withoutFlags(workspace.importServers),
		}},
	}
}

func (w workspace) importServers(_ context.Context, operands []string) error {
	outcomes, err := importer.Import(fspath.Abs(operands[0], w.cwd, w.dirs.Home), w.dirs)
	if err != nil {
		return err
	}
	count := map[importer.Verdict]int{}
	for _, outcome := range outcomes {
		count[outcome.Verdict]++
		fmt.Fprintln(w.stdout, shown(describeImport(outcome)))
	}
	if count[importer.Added] > 0 {
		fmt.Fprintf(w.stdout, "Saved in %s, under bundles.mcp.servers.\n", w.dirs.ConfigFile())
	}
	if count[importer.Skipped] == len(outcomes) {
		return errors.New("no server could be imported")
	}
	active, err := w.registry().Active()
	if err == nil && !offersMCPTools(active) {
		_, err = fmt.Fprintln(w.stdout, "To offer their tools to the model, run: chi bundle install mcp")
	}
	if count[importer.Conflict] > 0 {
		return hint.With(errors.New("a server whose name is taken was not imported"), "rename one of the two, or remove the one in config.yml, and import again")
	}
	return err
}

func offersMCPTools(active []bundle.Entry) bool {
	return slices.ContainsFunc(active, func(entry bundle.Entry) bool { return entry.Name == "mcp" })
}

func describeImport(outcome importer.Outcome) string {
	text := string(outcome.Verdict) + " " + outcome.Name
	if outcome.Reason != "" {
		text += ": " + outcome.Reason
	}
	if outcome.Cwd != "" {
		text += ", to run in " + outcome.Cwd
	}
	if len(outcome.Ignored) > 0 {
		text += ", without its " + strings.Join(outcome.Ignored, ", ")
	}
	return text
}
