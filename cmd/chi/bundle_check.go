package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"chi/builtins"
	"chi/engine"
	"chi/engine/bundle"
	"chi/engine/bundle/check"
	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/grant"
	"chi/engine/memory"
	"chi/engine/plugin"
)

type checkFlags struct {
	fix bool
	set []string
}

func bundleCheckCommand() command {
	return command{
		name: "check", operands: "[PATH]",
		summary: "Check a bundle's folder, and load it with no permission granted.",
		details: `PATH is by default the working folder. Each finding is one line:
  error|warn CODE file:line: message (fix: …)
The load runs the plugin's default export in temporary folders. No event is fired.
Exit status: 0, even with warnings; 1 on errors; 2 for usage.`,
		setup: func(flags *pflag.FlagSet) action {
			var f checkFlags
			flags.BoolVar(&f.fix, "fix", false, "first rewrite the manifest's hashes, and list the files that it lacks")
			flags.StringArrayVar(&f.set, "set", nil, "load the bundle with a setting, as `KEY=VALUE` (repeatable)")
			return inWorkspace(func(w workspace, ctx context.Context, operands []string) error {
				return w.checkBundle(ctx, operands, f)
			})
		},
	}
}

func (w workspace) checkBundle(ctx context.Context, operands []string, f checkFlags) error {
	dir, err := w.bundleFolder(operands)
	if err != nil {
		return err
	}
	settings, err := settingsFor(bundle.FolderName(dir), f.set)
	if err != nil {
		return err
	}
	if f.fix {
		done, err := check.Fix(dir)
		if err != nil {
			return fmt.Errorf("fix the manifest: %w", err)
		}
		for _, line := range done {
			fmt.Fprintln(w.stdout, "fixed:", shown(line))
		}
	}
	registry := w.registry()
	registry.ReadOnly = true
	findings := check.Folder(registry, dir)
	// What keeps the files from being read has a finding already.
	if candidate, err := registry.FromFolder(dir); err == nil {
		faults, err := w.loadUngranted(ctx, registry, candidate, settings)
		if err != nil {
			return err
		}
		findings = append(findings, check.Loaded(candidate, faults)...)
	} else if !check.Failed(findings) {
		return err
	}

	for _, finding := range findings {
		fmt.Fprintln(w.stdout, finding)
	}
	if check.Failed(findings) {
		return exitStatus(exitFailure)
	}
	if len(findings) == 0 {
		fmt.Fprintln(w.stdout, "No problems found.")
	}
	return nil
}

// settingsFor reads --set for one bundle, whose name is "" if its manifest does not tell.
func settingsFor(name string, texts []string) (map[string]config.Settings, error) {
	all := map[string]config.Settings{}
	for _, text := range texts {
		s, err := parseSetting(text)
		if err != nil {
			return nil, err
		}
		if s.bundle != "" && name != "" && s.bundle != name {
			return nil, usagef("--set %q: the bundle is %s, not %s", text, name, s.bundle)
		}
		s.bundle = name
		s.apply(all)
	}
	return all, nil
}

// loadUngranted loads candidate in a session of its own, and returns its faults.
// The user's other bundles come first, so that a clash of names is the candidate's.
func (w workspace) loadUngranted(ctx context.Context, registry bundle.Registry, candidate *bundle.Bundle, settings map[string]config.Settings) ([]error, error) {
	entries, err := registry.Active()
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry bundle.Entry) bool { return entry.Name == candidate.Name || entry.Err != nil })
	entries = append(entries, bundle.Entry{Name: candidate.Name, Bundle: candidate})
	for _, entry := range entries {
		entry.Bundle.Granted = grant.Permissions{}
	}

	root, err := w.makeTemporary("chi-check-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(root)
	work := filepath.Join(root, "work")
	if err := os.Mkdir(work, disk.DirMode); err != nil {
		return nil, err
	}
	dirs, project := w.dirs.Under(root), config.Project{Cwd: work}
	memories, err := memory.Open(memory.Options{Dirs: dirs, Project: project}) // for the names of its tools
	if err != nil {
		return nil, err
	}
	faults, err := engine.LoadOnly(ctx, engine.Options{
		Dirs: dirs, Project: project, Memories: memories, Config: w.config, Env: w.env,
		Bundles: entries, Settings: settings, Executable: w.executable, Bind: builtins.Bind,
		Log: slog.New(slog.DiscardHandler), Now: w.now,
	})
	return slices.DeleteFunc(faults, func(err error) bool {
		fault, ok := errors.AsType[*plugin.Error](err)
		return !ok || fault.Bundle != candidate.Name
	}), err
}
