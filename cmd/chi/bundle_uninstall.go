package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"chi/engine/bundle"
	"chi/engine/bundle/trash"
)

func uninstallCommand() command {
	return command{
		name: "uninstall", operands: "NAME",
		summary: "Remove a bundle, and move the memories that it wrote to the trash.",
		details: `A memory that you edited stays as your own. A profile takes with it the bundles that it brought.
The folder of a dev install is never touched.
Exit status: 1 if it is not installed; 2 for usage.`,
		setup: func(flags *pflag.FlagSet) action {
			var scope bundle.Scope
			flags.Var((*scopeFlag)(&scope), "scope", "system or project (default: that of the active install)")
			force := flags.Bool("force", false, "move edited memories to the trash too, and remove an install that this chi cannot read")
			return inWorkspace(func(w workspace, _ context.Context, operands []string) error {
				return w.uninstall(operands[0], scope, *force)
			})
		},
	}
}

func (w workspace) uninstall(name string, scope bundle.Scope, force bool) error {
	registry := w.registry()
	report, err := registry.Uninstall(name, scope, force)
	if err != nil {
		return err
	}
	for _, each := range slices.Concat(report.Included, []bundle.Report{report}) {
		w.warnOf(each)
	}
	writeChanges(w.stdout, report)
	fmt.Fprintf(w.stdout, "Uninstalled %s%s.\n", report.Name, w.inScope(report.Scope))
	if report.Origin.Kind == bundle.FromDev {
		fmt.Fprintf(w.stdout, "Its folder %s was left alone.\n", shown(report.Origin.Location))
	}
	if other, err := registry.Entry(name); err == nil {
		fmt.Fprintf(w.stdout, "Its %s install is the active one.\n", other.Scope)
	}
	return nil
}

type trashFlags struct {
	empty, dryRun bool
	days          int
}

func bundleTrashCommand() command {
	return command{
		name:    "trash",
		summary: "List the memories that were removed or replaced, or delete them.",
		details: `The trash holds what an uninstall or upgrade took away, and the text that memory_write replaced.
They are plain files: to have one back, copy it to the folder that it came from.
Nothing leaves the trash but by --empty.`,
		setup: func(flags *pflag.FlagSet) action {
			var f trashFlags
			flags.BoolVar(&f.empty, "empty", false, "delete them for good")
			flags.IntVar(&f.days, "older-than", 0, "only those that were trashed over `DAYS` days ago")
			flags.BoolVar(&f.dryRun, "dry-run", false, "show what --empty would delete")
			return inWorkspace(func(w workspace, _ context.Context, _ []string) error { return w.trash(f) })
		},
	}
}

func (w workspace) trash(f trashFlags) error {
	if f.days < 0 {
		return usagef("--older-than: want a number of days, 0 or more, got %d", f.days)
	}
	batches, err := trash.List(w.dirs)
	if err != nil {
		return err
	}
	if len(batches) == 0 {
		fmt.Fprintln(w.stdout, "The trash is empty.")
		return nil
	}
	files, taken := 0, 0
	for _, batch := range batches {
		if f.days > 0 && w.now().Sub(batch.TrashedAt).Hours()/24 <= float64(f.days) {
			continue
		}
		w.writeBatch(batch)
		if f.empty && !f.dryRun {
			if err := batch.Delete(); err != nil {
				return err
			}
		}
		files, taken = files+len(batch.Files), taken+1
	}
	switch {
	case taken == 0:
		fmt.Fprintf(w.stdout, "Nothing in the trash is older than %s.\n", countOf(f.days, "day"))
	case f.dryRun:
		fmt.Fprintf(w.stdout, "--empty would delete %s. Nothing was changed.\n", countOf(files, "file"))
	case f.empty:
		fmt.Fprintf(w.stdout, "Deleted %s.\n", countOf(files, "file"))
	}
	return nil
}

func (w workspace) writeBatch(batch trash.Batch) {
	fmt.Fprintln(w.stdout, shown(batch.TrashedAt.Local().Format(time.DateOnly)+" "+batch.Bundle))
	for _, name := range batch.Files {
		writeFileLine(w.stdout, "memory", name, "")
	}
	writeFileLine(w.stdout, "now in", batch.Dir, "")
	if batch.From != "" {
		writeFileLine(w.stdout, "came from", batch.From, "")
	}
}
