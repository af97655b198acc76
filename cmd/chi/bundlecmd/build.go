package bundlecmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/cli"
	"chi/engine/bundle"
	"chi/engine/bundle/check"
	"chi/engine/bundle/pack"
	"chi/engine/fspath"
)

type buildFlags struct {
	out, name string
	scope     bundle.Scope
}

func bundleBuildCommand() cli.Command {
	return cli.Command{
		Name: "build", Operands: "[PATH]",
		Summary: "Pack a bundle's folder, or your own memories, into an archive that installs.",
		Details: `PATH is by default the working folder. The archive holds the manifest, what it lists, and any
README, CHANGELOG and LICENSE. The same input gives the same bytes.
Exit status: 1 if the result would not install; 2 for usage.`,
		Setup: func(flags *pflag.FlagSet) cli.Action {
			var f buildFlags
			flags.StringVarP(&f.out, "out", "o", ".", "a .zip, .tar or .tar.gz file, or a folder for NAME-VERSION.zip, as `FILE|DIR`")
			flags.StringVar(&f.name, "name", "", "pack your own memories as `NAME`, with the code, rules and scripts of the installed bundle of that name")
			flags.Var((*scopeFlag)(&f.scope), "scope", "with --name, whose memories: system or project (default: that bundle's, then system)")
			return cli.InWorkspace(func(_ context.Context, w cli.Workspace, operands []string) error { return buildBundle(w, operands, f) })
		},
	}
}

func buildBundle(w cli.Workspace, operands []string, f buildFlags) error {
	packed, err := packBundle(w, operands, f)
	if err != nil {
		return err
	}
	if err := check.Rules(packed.Manifest, packed.Files); err != nil {
		return fmt.Errorf("the archive would not install: %w", err)
	}
	for _, warning := range packed.Warnings {
		w.Warn(errors.New(cli.Shown(warning)))
	}
	path, err := packed.Write(fspath.Abs(f.out, w.Cwd, w.Dirs.Home))
	if err != nil {
		return err
	}
	// Whoever shares memories should see which.
	for _, name := range slices.Sorted(maps.Keys(packed.Files)) {
		writeFileLine(w.Stdout, "packed", name, "")
	}
	fmt.Fprintln(w.Stdout, "Built", cli.Shown(path))
	return nil
}

func packBundle(w cli.Workspace, operands []string, f buildFlags) (*pack.Package, error) {
	switch {
	case f.name != "" && len(operands) > 0:
		return nil, cli.Usagef("give either PATH or --name, not both")
	case f.name != "":
		return pack.Own(w.Registry(), f.name, f.scope)
	case f.scope != "":
		return nil, cli.Usagef("--scope needs --name")
	}
	dir, err := bundleFolder(w.Process, operands)
	if err != nil {
		return nil, err
	}
	return pack.Folder(w.Registry(), dir)
}
