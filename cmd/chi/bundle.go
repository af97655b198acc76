package main

import (
	"fmt"

	"chi/engine/bundle"
	"chi/engine/plain"
)

func bundleCommand() command {
	return command{
		name:    "bundle",
		summary: "Write, install and manage bundles.",
		subcommands: []command{
			bundleNewCommand(),
			bundleCheckCommand(),
			bundleTestCommand(),
			tryCommand(),
			bundleBuildCommand(),
			installCommand(),
			upgradeCommand(),
			uninstallCommand(),
			bundleListCommand(),
			bundleStatusCommand(),
			bundleDiffCommand(),
			bundleTrashCommand(),
		},
	}
}

// A scopeFlag is the value of --scope, and empty until that is given.
type scopeFlag bundle.Scope

func (s *scopeFlag) String() string { return string(*s) }

func (s *scopeFlag) Type() string { return "SCOPE" }

func (s *scopeFlag) Set(text string) error {
	scope, err := bundle.ParseScope(text)
	*s = scopeFlag(scope)
	return err
}

// bundleFolder returns the folder that an optional PATH names.
func (p process) bundleFolder(operands []string) (string, error) {
	if len(operands) == 0 {
		return p.cwd, nil
	}
	return p.folder(operands[0])
}

// shown puts a bundle's text on one line, in which nothing hides.
func shown(text string) string { return plain.Line(plain.Visible(text), 1000) }

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
