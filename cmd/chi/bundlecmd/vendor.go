package bundlecmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/cli"
	"chi/engine/bundle/vendoring"
	"chi/engine/disk"
)

func bundleVendorCommand() cli.Command {
	return cli.Command{
		Name: "vendor", Operands: "[PATH]",
		Summary: "Copy the npm packages that a bundle imports into its vendor/ folder.",
		Details: `PATH is by default the working folder. Install the packages there first, with npm install.
They are written as modules, with their licences, and listed and hashed in the manifest.
Those no longer imported are removed. None of their code runs, and the bundle's users need no Node.`,
		Setup: func(*pflag.FlagSet) cli.Action { return cli.InWorkspace(vendorPackages) },
	}
}

func vendorPackages(_ context.Context, w cli.Workspace, operands []string) error {
	dir, err := bundleFolder(w.Process, operands)
	if err != nil {
		return err
	}
	report, err := vendoring.Update(w.Registry(), dir)
	if err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		w.Warn(errors.New(warning))
	}
	if len(report.Packages) == 0 {
		fmt.Fprintln(w.Stdout, "The bundle imports no package from node_modules.")
	}
	for _, p := range report.Packages {
		fmt.Fprintln(w.Stdout, "package:", p)
	}
	for _, name := range slices.Sorted(maps.Keys(report.Files)) {
		fmt.Fprintf(w.Stdout, "wrote:   %s (%s)\n", cli.Shown(name), disk.Size(int64(len(report.Files[name].Data))))
	}
	for _, name := range report.Removed {
		fmt.Fprintln(w.Stdout, "removed:", cli.Shown(name))
	}
	return nil
}
