package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"chi/engine/bundle"
	"chi/engine/plain"
)

func bundleListCommand() command {
	return command{
		name:    "list",
		summary: "List the installed bundles, and the shipped ones that are not.",
		details: "--json prints the installed ones, as chi bundle status does.",
		setup:   withJSON(workspace.listBundles),
	}
}

func bundleStatusCommand() command {
	return command{
		name: "status", operands: "[NAME]",
		summary: "Show where bundles came from, what they may do, and how their files stand.",
		details: "None of their code is run.\nExit status: 1 if NAME is not installed; 2 for usage.",
		setup:   withJSON(workspace.showBundles),
	}
}

func bundleDiffCommand() command {
	return command{
		name: "diff", operands: "NAME [FILE]",
		summary: "Show how your copies of a bundle's memories and files differ from the bundle's.",
		details: "Exit status: 0, whether or not they differ; 1 if NAME or FILE is not installed; 2 for usage.",
		setup:   withoutFlags(workspace.diffBundle),
	}
}

func (w workspace) listBundles(_ context.Context, _ []string, asJSON bool) error {
	registry := w.registry()
	statuses, err := registry.List()
	if err != nil {
		return err
	}
	if asJSON {
		return writeJSON(w.stdout, statuses)
	}
	available, err := registry.Available()
	if err != nil {
		return err
	}
	table := newTable(w.stdout)
	if len(statuses) == 0 {
		fmt.Fprintln(table, "No bundle is installed.")
	} else {
		fmt.Fprintln(table, "NAME\tVERSION\tSCOPE\tSTATE\tSOURCE")
	}
	for _, status := range statuses {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", status.Name, cmp.Or(shown(status.Version), "?"), status.Scope, stateOf(status), sourceOf(status))
	}
	if len(available) > 0 {
		fmt.Fprintln(table, "\nShipped with chi, for chi bundle install NAME:")
	}
	for _, manifest := range available {
		fmt.Fprintf(table, "  %s\t%s\n", manifest.Name, shown(manifest.Description))
	}
	return table.Flush()
}

// stateOf is one word for what most needs the user's attention.
func stateOf(status bundle.Status) string {
	has := func(states ...bundle.State) bool {
		return slices.ContainsFunc(status.Files, func(file bundle.FileStatus) bool { return slices.Contains(states, file.State) })
	}
	switch {
	case !status.Active:
		return "hidden"
	case status.Problem != "":
		return "broken"
	case !status.Ungranted.IsZero():
		return "ungranted"
	case has(bundle.StateConflict):
		return "conflict"
	case has(bundle.StateModified, bundle.StateMissing):
		return "modified"
	}
	return "ok"
}

func sourceOf(status bundle.Status) string {
	source := cmp.Or(describeOrigin(status.Origin), "?")
	switch {
	case status.Missing:
		return source + " (missing)"
	case status.Default:
		return source + ", on by default"
	case status.Profile != "":
		return source + ", with " + shown(status.Profile)
	}
	return source
}

func (w workspace) showBundles(_ context.Context, operands []string, asJSON bool) (err error) {
	var statuses []bundle.Status
	if len(operands) == 0 {
		statuses, err = w.registry().List()
	} else {
		statuses, err = w.registry().Status(operands[0])
	}
	switch {
	case err != nil:
		return err
	case asJSON:
		return writeJSON(w.stdout, statuses)
	case len(statuses) == 0:
		fmt.Fprintln(w.stdout, "No bundle is installed.")
	}
	for i, status := range statuses {
		if i > 0 {
			fmt.Fprintln(w.stdout)
		}
		w.writeStatus(status)
	}
	return nil
}

func (w workspace) writeStatus(status bundle.Status) {
	field := func(label string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				fmt.Fprintf(w.stdout, "  %-10s %s\n", label, plain.Visible(line))
				label = ""
			}
		}
	}
	fmt.Fprintf(w.stdout, "%s %s (%s): %s\n", status.Name, cmp.Or(shown(status.Version), "?"), status.Scope, stateOf(status))
	field("about:", shown(status.Description))
	field("source:", sourceOf(status))
	if !status.InstalledAt.IsZero() {
		field("since:", status.InstalledAt.Local().Format(time.DateOnly))
	}
	field("trust:", shown(status.TrustLevel))
	field("includes:", shown(strings.Join(status.Includes, ", ")))
	field("may:", w.resolve(status.Name, status.Granted).Describe()...)
	if asks := w.resolve(status.Name, status.Ungranted).Describe(); len(asks) > 0 {
		field("asks to:", append(asks, "(to grant this, run "+bundle.GrantCommand(status.Origin.Location, status.Scope)+")")...)
	}
	for _, need := range status.MissingNeeds {
		field("warning:", shown(need.Missing()))
	}
	field("notice:", shown(status.Notice))
	field("problem:", shown(status.Problem))
	field("hint:", shown(status.Hint))
	for _, file := range status.Files {
		note := ""
		if file.Memory {
			note = "memory"
		}
		writeFileLine(w.stdout, string(file.State), file.Path, note)
	}
}

func (w workspace) diffBundle(ctx context.Context, operands []string) error {
	name, file := operands[0], ""
	if len(operands) > 1 {
		file = operands[1]
	}
	differences, err := w.registry().Diff(ctx, name, file)
	if err != nil {
		return err
	}
	if len(differences) == 0 {
		fmt.Fprintln(w.stdout, "No differences.")
	}
	for _, difference := range differences {
		if difference.Note != "" {
			fmt.Fprintf(w.stdout, "%s: %s\n", shown(difference.Path), difference.Note)
		}
		fmt.Fprint(w.stdout, difference.Unified)
	}
	return nil
}
