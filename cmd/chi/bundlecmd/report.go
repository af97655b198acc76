package bundlecmd

import (
	"errors"
	"fmt"
	"io"

	"chi/cmd/chi/internal/cli"
	"chi/engine/bundle"
	"chi/engine/plain"
)

// writeChanges lists what happened to each file, those of a profile's members first.
func writeChanges(w io.Writer, report bundle.Report) {
	for _, member := range report.Included {
		fmt.Fprintf(w, "%s %s:\n", member.Name, cli.Shown(member.Version))
		writeChanges(w, member)
	}
	if len(report.Included) > 0 {
		fmt.Fprintf(w, "%s %s:\n", report.Name, cli.Shown(report.Version))
	}
	for _, file := range report.Files {
		writeFileLine(w, string(file.Action), file.Path, file.Note)
	}
	if report.Trash != "" {
		fmt.Fprintln(w, "Memories were moved to", cli.Shown(report.Trash))
	}
}

func writeFileLine(w io.Writer, word, path, note string) {
	if note != "" {
		path += " (" + note + ")"
	}
	fmt.Fprintf(w, "  %-9s  %s\n", word, cli.Shown(path))
}

func warnOf(p cli.Process, report bundle.Report) {
	for _, warning := range report.Warnings {
		p.Warn(errors.New(cli.Shown(report.Name + ": " + warning)))
	}
}

// inScope ends a sentence about an install that is not the system's.
func inScope(w cli.Workspace, scope bundle.Scope) string {
	if scope != bundle.Project {
		return ""
	}
	return " for the project " + cli.Shown(w.Project.Root())
}

func describeOrigin(origin bundle.Origin) string {
	const shortCommit = 12
	switch origin.Kind {
	case bundle.FromShipped:
		return "shipped"
	case bundle.FromDev:
		return "dev → " + cli.Shown(origin.Location)
	case bundle.FromGit:
		return cli.Shown(origin.Source() + " at " + plain.Head(origin.Commit, shortCommit))
	}
	return cli.Shown(origin.Location)
}
