package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/terminal"
	"chi/engine/bundle"
	"chi/engine/bundle/check"
	"chi/engine/hint"
	"chi/engine/plain"
)

type installFlags struct {
	bundle.InstallOptions
	dev, yes bool
}

func installCommand() command {
	return command{
		name: "install", operands: "SOURCE",
		summary: "Install a bundle from a folder, an archive or a git URL, or a shipped one by name.",
		details: `SOURCE is a folder; a zip, tar or tar.gz file; a git URL, with #REF for a branch, tag or commit;
or a name that chi bundle list offers. None of the bundle's code is run.
With no terminal, a bundle that asks for permissions needs --yes.
Exit status: 1 if it is refused; 2 for usage, and for --dev with anything but a folder of your own.`,
		setup: func(flags *pflag.FlagSet) action {
			var f installFlags
			flags.Var((*scopeFlag)(&f.Scope), "scope", "system, or project for this repository alone (default: the manifest's, then system)")
			flags.BoolVar(&f.dev, "dev", false, "link the folder, so that sessions take up its edits; only memories are copied")
			flags.BoolVar(&f.Force, "force", false, "let wrong hashes and another source pass, and replace your version of a memory, which goes to the trash")
			flags.BoolVarP(&f.yes, "yes", "y", false, "grant the permissions without asking")
			return inWorkspace(func(w workspace, ctx context.Context, operands []string) error {
				return w.install(ctx, operands[0], f)
			})
		},
	}
}

func (w workspace) install(ctx context.Context, source string, f installFlags) (err error) {
	registry := w.registry()
	var src *bundle.Source
	if f.dev {
		src, err = registry.OpenDev(source, w.cwd)
	} else {
		src, err = registry.Open(ctx, source, w.cwd)
	}
	if err != nil {
		return err
	}
	report, err := w.put(ctx, src, f, registry.Install, "installed")
	if err != nil {
		return err
	}
	fmt.Fprintf(w.stdout, "Installed %s %s%s.\n", report.Name, report.Version, w.inScope(report.Scope))
	if f.dev {
		fmt.Fprintf(w.stdout, "It runs from %s, unchecked, and sessions take up each edit that you save there.\n", shown(report.Origin.Location))
	}
	return nil
}

// A placement is Registry.Install or Registry.Upgrade.
type placement func(*bundle.Source, bundle.InstallOptions) (bundle.Report, error)

// put shows what src asks for, places it once the user consents, and reports on each file.
func (w workspace) put(ctx context.Context, src *bundle.Source, f installFlags, place placement, done string) (bundle.Report, error) {
	refused := func(err error) (bundle.Report, error) {
		return bundle.Report{}, fmt.Errorf("%s was not %s: %w", src.Manifest.Name, done, err)
	}
	rehearsal := f.InstallOptions
	rehearsal.DryRun = true
	report, err := place(src, rehearsal)
	if err == nil {
		err = check.Rules(src.Manifest, src.Files)
	}
	if err != nil {
		return refused(err)
	}
	asks := w.describePlan(report)
	if !f.DryRun {
		if err := w.consent(ctx, asks, f.yes); err != nil {
			return refused(err)
		}
		if report, err = place(src, f.InstallOptions); err != nil {
			return refused(err)
		}
	}
	writeChanges(w.stdout, report)
	return report, nil
}

// describePlan shows what the user must know before consenting, and returns
// all that the bundle and those that it includes ask for.
func (w workspace) describePlan(plan bundle.Report) (all []string) {
	if plan.Origin.Commit != "" {
		fmt.Fprintln(w.stdout, "Fetched", describeOrigin(plan.Origin))
	}
	for _, each := range slices.Concat([]bundle.Report{plan}, plan.Included) {
		w.warnOf(each)
		asks := w.resolve(each.Name, each.Asks).Describe()
		describeAsks(w.stdout, each, asks)
		all = append(all, asks...)
	}
	describeReach(w.stdout, plan)
	return all
}

func describeAsks(w io.Writer, plan bundle.Report, asks []string) {
	switch {
	case len(asks) == 0 && len(plan.Included) > 0:
		fmt.Fprintf(w, "%s %s includes other bundles.\n", plan.Name, plan.Version)
	case len(asks) == 0 && plan.Grows:
		fmt.Fprintf(w, "%s %s asks for no new permission.\n", plan.Name, plan.Version)
	case len(asks) == 0:
		fmt.Fprintf(w, "%s %s asks for no permission.\n", plan.Name, plan.Version)
	case plan.Grows:
		fmt.Fprintf(w, "%s %s asks that it may also:\n", plan.Name, plan.Version)
	default:
		fmt.Fprintf(w, "%s %s asks that it may:\n", plan.Name, plan.Version)
	}
	for _, ask := range asks {
		fmt.Fprintln(w, "  -", plain.Visible(ask))
	}
}

// describeReach says what is true of any bundle, so that no permission covers it.
func describeReach(w io.Writer, plan bundle.Report) {
	subject := "it"
	if len(plan.Included) > 0 {
		subject = "each of these"
	}
	fmt.Fprintf(w, "Like every bundle, %s can read the conversation and instruct the model.\n", subject)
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
