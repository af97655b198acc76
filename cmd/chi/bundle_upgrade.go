package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"chi/engine/bundle"
)

type upgradeFlags struct {
	installFlags
	agent, noAgent bool
	model          string
}

func upgradeCommand() command {
	return command{
		name: "upgrade", operands: "SOURCE|NAME",
		summary: "Replace an installed bundle with another version of it.",
		details: `A NAME is read again from where it was installed. Code, rules and scripts are replaced as sets.
Memories merge with your edits; on a conflict your text stays, and the file is flagged.
A terminal then offers a session that merges them. Permissions that grow need your consent again.
Exit status: 0, even with conflicts; 1 if it is refused, or --agent leaves a conflict; 2 for usage.`,
		setup: func(flags *pflag.FlagSet) action {
			var f upgradeFlags
			flags.Var((*scopeFlag)(&f.Scope), "scope", "system or project (default: that of the active install)")
			flags.BoolVar(&f.Force, "force", false, "let wrong hashes pass, and replace your version of a memory, which goes to the trash")
			flags.BoolVar(&f.DryRun, "dry-run", false, "show what would change, and change nothing")
			flags.BoolVarP(&f.yes, "yes", "y", false, "grant the new permissions without asking")
			flags.BoolVar(&f.agent, "agent", false, "open a session that merges conflicting memories; with no terminal, run one turn")
			flags.BoolVar(&f.noAgent, "no-agent", false, "do not offer that session")
			flags.StringVar(&f.model, "model", "", "that session's model, as `HOST:MODEL`")
			return inWorkspace(func(w workspace, ctx context.Context, operands []string) error {
				return w.upgrade(ctx, operands[0], f)
			})
		},
	}
}

func (w workspace) upgrade(ctx context.Context, source string, f upgradeFlags) error {
	if f.agent && (f.noAgent || f.DryRun) {
		return usagef("--agent goes with neither --no-agent nor --dry-run")
	}
	registry := w.registry()
	src, err := registry.OpenUpgrade(ctx, source, w.cwd, f.Scope)
	if err != nil {
		return err
	}
	report, err := w.put(ctx, src, f.installFlags, registry.Upgrade, "upgraded")
	if err != nil {
		return err
	}
	w.announceUpgrade(report, f.DryRun)
	if f.DryRun || f.noAgent {
		return nil
	}
	return w.mergeConflicts(ctx, report, f)
}

func (w workspace) announceUpgrade(report bundle.Report, dryRun bool) {
	change := " to " + report.Version + w.inScope(report.Scope)
	if report.Previous != "" && report.Previous != report.Version {
		change = " from " + shown(report.Previous) + change
	}
	switch {
	case !report.Changes():
		fmt.Fprintf(w.stdout, "%s %s is up to date.\n", report.Name, report.Version)
	case dryRun:
		fmt.Fprintf(w.stdout, "Would upgrade %s%s. Nothing was changed.\n", report.Name, change)
	default:
		fmt.Fprintf(w.stdout, "Upgraded %s%s.\n", report.Name, change)
	}
}
