package main

import (
	"os"

	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/fspath"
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

// folder returns the absolute path of a folder named on the command line.
func (p process) folder(path string) (string, error) {
	dir := fspath.Abs(path, p.cwd, p.env.Get("HOME"))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", usagef("%s is not a folder", path)
	}
	return dir, nil
}

func checkTimeout(seconds float64) error {
	const maxTimeout = config.MaxMillis / 1000
	if seconds > 0 && seconds <= maxTimeout {
		return nil
	}
	return usagef("--timeout: want a number of seconds above 0 and up to %d, got %v", maxTimeout, seconds)
}
