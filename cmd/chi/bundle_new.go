package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/scaffold"
	"chi/engine/bundle"
	"chi/engine/hint"
	"chi/engine/plain"
)

func bundleNewCommand() command {
	return command{
		name: "new", operands: "NAME",
		summary: "Start a bundle in a new folder, with a tool, a command, tests and types.",
		details: "The folder passes check, test and try as it is.\nExit status: 1 if the folder or the name is taken; 2 for usage.",
		setup: func(flags *pflag.FlagSet) action {
			typed := flags.Bool("ts", false, "write it in TypeScript")
			return inWorkspace(func(w workspace, _ context.Context, operands []string) error {
				if *typed {
					return w.newBundle(operands[0], scaffold.TypeScript)
				}
				return w.newBundle(operands[0], scaffold.JavaScript)
			})
		},
	}
}

func (w workspace) newBundle(name string, language scaffold.Language) error {
	if !bundle.IsName(name) {
		return hint.With(usagef("%q is not a valid name for a bundle", plain.Clip(name, 80)),
			"use up to 64 letters, digits, - and _, starting with a letter or digit; the folder is made in the working folder")
	}
	if err := w.registry().CheckName(name); err != nil {
		return hint.With(err, "choose another name")
	}
	files, err := scaffold.Write(filepath.Join(w.cwd, name), language)
	if err != nil {
		return err
	}
	for _, file := range files {
		writeFileLine(w.stdout, "created", name+"/"+file, "")
	}
	fmt.Fprintf(w.stdout, `Next:
  cd %s
  chi bundle test
  chi bundle try . -p "Greet someone"
  chi bundle install --dev .
`, name)
	return nil
}
