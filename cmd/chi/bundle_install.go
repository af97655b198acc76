package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/terminal"
	"chi/engine/bundle"
	"chi/engine/hint"
	"chi/engine/plain"
)

// everyBundleCan is true of any bundle, so no permission covers it.
const everyBundleCan = "Like every bundle, it can read the conversation and instruct the model."

func installCommand() command {
	return command{
		name: "install", operands: "SOURCE",
		summary: "Install a bundle from a folder, or a shipped one by name.",
		details: "None of the bundle's code is run. With no terminal, a bundle that asks for permissions needs --yes.",
		setup: func(flags *pflag.FlagSet) action {
			yes := flags.BoolP("yes", "y", false, "grant the permissions without asking")
			return inWorkspace(func(w workspace, ctx context.Context, operands []string) error {
				return w.install(ctx, operands[0], *yes)
			})
		},
	}
}

func (w workspace) install(ctx context.Context, source string, yes bool) error {
	registry := w.registry()
	src, err := registry.Open(ctx, source, w.cwd)
	if err != nil {
		return err
	}
	plan, err := registry.Install(src, bundle.InstallOptions{DryRun: true})
	if err != nil {
		return err
	}
	for _, warning := range plan.Warnings {
		w.warn(warning)
	}
	asks := w.resolve(plan.Name, plan.Asks).Describe()
	describeRequest(w.stdout, plan, asks)
	if err := w.consent(ctx, asks, yes); err != nil {
		return fmt.Errorf("%s was not installed: %w", plan.Name, err)
	}
	report, err := registry.Install(src, bundle.InstallOptions{})
	if err != nil {
		return err
	}
	fmt.Fprintf(w.stdout, "Installed %s %s.\n", report.Name, report.Version)
	return nil
}

func describeRequest(w io.Writer, plan bundle.Report, asks []string) {
	if len(asks) == 0 {
		fmt.Fprintf(w, "%s %s asks for no new permission.\n", plan.Name, plan.Version)
	} else {
		fmt.Fprintf(w, "%s %s asks that it may:\n", plan.Name, plan.Version)
	}
	for _, ask := range asks {
		fmt.Fprintln(w, "  -", plain.Visible(ask))
	}
	fmt.Fprintln(w, everyBundleCan)
}

// consent returns nil if the user grants the permissions that were just shown.
func (w workspace) consent(ctx context.Context, asks []string, yes bool) error {
	if yes || len(asks) == 0 {
		return nil
	}
	tty := terminal.Open(w.stdin, w.stderr)
	if tty == nil {
		return hint.With(errors.New("its permissions need your consent, and there is no terminal to ask on"), "pass --yes to grant them")
	}
	defer tty.Close()
	if !tty.Confirm(ctx, "Grant these permissions?") {
		return errors.New("its permissions were not granted")
	}
	return nil
}
