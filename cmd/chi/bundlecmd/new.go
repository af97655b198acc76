package bundlecmd

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/cli"
	"chi/cmd/chi/internal/scaffold"
	"chi/engine/bundle"
	"chi/engine/hint"
	"chi/engine/plain"
)

func bundleNewCommand() cli.Command {
	return cli.Command{
		Name: "new", Operands: "NAME",
		Summary: "Start a bundle in a new folder, with a tool, a command, tests and types.",
		Details: "The folder passes check, test and try as it is.\nExit status: 1 if the folder or the name is taken; 2 for usage.",
		Setup: func(flags *pflag.FlagSet) cli.Action {
			typed := flags.Bool("ts", false, "write it in TypeScript")
			return cli.InWorkspace(func(_ context.Context, w cli.Workspace, operands []string) error {
				if *typed {
					return newBundle(w, operands[0], scaffold.TypeScript)
				}
				return newBundle(w, operands[0], scaffold.JavaScript)
			})
		},
	}
}

func newBundle(w cli.Workspace, name string, language scaffold.Language) error {
	if !bundle.IsName(name) {
		return hint.With(cli.Usagef("%q is not a valid name for a bundle", plain.Clip(name, 80)),
			"use up to 64 letters, digits, - and _, starting with a letter or digit; the folder is made in the working folder")
	}
	if err := w.Registry().CheckName(name); err != nil {
		return hint.With(err, "choose another name")
	}
	files, err := scaffold.Write(filepath.Join(w.Cwd, name), language)
	if err != nil {
		return err
	}
	for _, file := range files {
		writeFileLine(w.Stdout, "created", name+"/"+file, "")
	}
	fmt.Fprintf(w.Stdout, `Next:
  cd %s
  chi bundle test
  chi bundle try . -p "Greet someone"
  chi bundle install --dev .
`, name)
	return nil
}
