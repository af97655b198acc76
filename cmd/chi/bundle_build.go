package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"chi/engine/bundle"
	"chi/engine/bundle/check"
	"chi/engine/bundle/pack"
	"chi/engine/fspath"
)

type buildFlags struct {
	out, name string
	scope     bundle.Scope
}

func bundleBuildCommand() command {
	return command{
		name: "build", operands: "[PATH]",
		summary: "Pack a bundle's folder, or your own memories, into an archive that installs.",
		details: `PATH is by default the working folder. The archive holds the manifest, what it lists, and any
README, CHANGELOG and LICENSE. The same input gives the same bytes.
Exit status: 1 if the result would not install; 2 for usage.`,
		setup: func(flags *pflag.FlagSet) action {
			var f buildFlags
			flags.StringVarP(&f.out, "out", "o", ".", "a .zip, .tar or .tar.gz file, or a folder for NAME-VERSION.zip, as `FILE|DIR`")
			flags.StringVar(&f.name, "name", "", "pack your own memories as `NAME`, with the code, rules and scripts of the installed bundle of that name")
			flags.Var((*scopeFlag)(&f.scope), "scope", "with --name, whose memories: system or project (default: that bundle's, then system)")
			return inWorkspace(func(w workspace, _ context.Context, operands []string) error { return w.buildBundle(operands, f) })
		},
	}
}

func (w workspace) buildBundle(operands []string, f buildFlags) error {
	packed, err := w.pack(operands, f)
	if err != nil {
		return err
	}
	if err := check.Rules(packed.Manifest, packed.Files); err != nil {
		return fmt.Errorf("the archive would not install: %w", err)
	}
	for _, warning := range packed.Warnings {
		w.warn(shown(warning))
	}
	path, err := packed.Write(fspath.Abs(f.out, w.cwd, w.dirs.Home))
	if err != nil {
		return err
	}
	// Whoever shares memories should see which.
	for _, name := range slices.Sorted(maps.Keys(packed.Files)) {
		writeFileLine(w.stdout, "packed", name, "")
	}
	fmt.Fprintln(w.stdout, "Built", shown(path))
	return nil
}

func (w workspace) pack(operands []string, f buildFlags) (*pack.Package, error) {
	switch {
	case f.name != "" && len(operands) > 0:
		return nil, usagef("give either PATH or --name, not both")
	case f.name != "":
		return pack.Own(w.registry(), f.name, f.scope)
	case f.scope != "":
		return nil, usagef("--scope needs --name")
	}
	dir, err := w.bundleFolder(operands)
	if err != nil {
		return nil, err
	}
	return pack.Folder(w.registry(), dir)
}
