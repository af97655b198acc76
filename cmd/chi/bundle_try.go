package main

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/trace"
	"chi/engine/hint"
)

type tryFlags struct {
	*sessionFlags
	files     string
	yes, keep bool
	timeout   float64
}

func tryCommand() command {
	return command{
		name: "try", operands: "PATH",
		summary: "Run one turn with the bundle in a folder, in temporary folders, and trace it.",
		details: `Your hosts, keys and ordinary settings carry over; your bundles, rules and sessions do not, and
nothing of yours is written. With no model named anywhere, the bundle's try.yml is played.
The turn may cost $1; --set cost-cap.cap=N|off changes that.
Exit status: the turn's; 1 if the bundle fails to install or load, or on timeout; 2 for usage; 130 on Ctrl-C.`,
		setup: func(flags *pflag.FlagSet) action {
			f := tryFlags{sessionFlags: declareSessionFlags(flags,
				"give the bundle a setting, as `KEY=VALUE` (repeatable)", "print one JSON object, and the trace on stderr")}
			flags.StringVar(&f.files, "files", "", "work in a copy of `DIR` (default: the bundle's sample/, if it has one)")
			flags.BoolVarP(&f.yes, "yes", "y", false, "grant permissions that reach beyond the working folder without asking")
			flags.BoolVar(&f.keep, "keep", false, "keep the temporary folders")
			flags.Float64Var(&f.timeout, "timeout", 300, "give up after this many `SECONDS`")
			return func(ctx context.Context, p process, operands []string) error { return p.try(ctx, operands[0], f) }
		},
	}
}

func (f tryFlags) check() error {
	if f.prompt == "" {
		return hint.With(usagef("no prompt was given"), `add -p "TEXT"`)
	}
	if err := checkTimeout(f.timeout); err != nil {
		return err
	}
	for _, text := range f.set {
		if _, err := parseSetting(text); err != nil {
			return err
		}
	}
	return f.sessionFlags.check()
}

func (p process) try(ctx context.Context, path string, f tryFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	dir, err := p.folder(path)
	if err == nil && f.files != "" {
		f.files, err = p.folder(f.files)
	}
	if err != nil {
		return err
	}
	t := &trial{workspace: workspace{process: p}, flags: f, dir: dir, trace: trace.New(p.stdout)}
	if f.json {
		t.trace = trace.New(p.stderr)
	}

	err = t.run(ctx)
	status := statusOf(ctx, err)
	if status == exitUsage {
		return err
	}
	if _, explained := errors.AsType[exitStatus](err); !explained && err != nil && ctx.Err() == nil {
		t.trace.Fail(err, p.stderr)
	}
	summary := t.trace.Finish(status)
	if f.json {
		if err := writeJSON(p.stdout, summary); err != nil {
			return err
		}
	}
	if status != 0 {
		return exitStatus(status)
	}
	return t.trace.Err()
}
