package bundlecmd

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/cli"
	"chi/cmd/chi/internal/sessions"
	"chi/cmd/chi/internal/trace"
	"chi/engine/hint"
)

type tryFlags struct {
	*sessions.Flags
	files     string
	yes, keep bool
	record    bool
	timeout   float64
}

func tryCommand() cli.Command {
	return cli.Command{
		Name: "try", Operands: "PATH",
		Summary: "Run one turn with the bundle in a folder, in temporary folders, and trace it.",
		Details: `Your hosts, keys and ordinary settings carry over; your bundles, rules and sessions do not, and
nothing of yours is written, but try.yml with --record. With no model named anywhere, try.yml is played.
The turn may cost $1; --set cost-cap.cap=N|off changes that.
Exit status: the turn's; 1 if the bundle fails to install or load, or on timeout; 2 for usage; 130 on Ctrl-C.`,
		Setup: func(flags *pflag.FlagSet) cli.Action {
			f := tryFlags{Flags: sessions.DeclareFlags(flags,
				"give the bundle a setting, as `KEY=VALUE` (repeatable)", "print one JSON object, and the trace on stderr")}
			flags.StringVar(&f.files, "files", "", "work in a copy of `DIR` (default: the bundle's sample/, if it has one)")
			flags.BoolVarP(&f.yes, "yes", "y", false, "grant permissions that reach beyond the working folder without asking")
			flags.BoolVar(&f.keep, "keep", false, "keep the temporary folders")
			flags.BoolVar(&f.record, "record", false, "save the model's answers as the bundle's try.yml, if the turn succeeds")
			flags.Float64Var(&f.timeout, "timeout", 300, "give up after this many `SECONDS`")
			return func(ctx context.Context, p cli.Process, operands []string) error { return try(ctx, p, operands[0], f) }
		},
	}
}

func (f tryFlags) check() error {
	if f.Prompt == "" {
		return hint.With(cli.Usagef("no prompt was given"), `add -p "TEXT"`)
	}
	if err := checkTimeout(f.timeout); err != nil {
		return err
	}
	for _, text := range f.Set {
		if _, err := sessions.ParseSetting(text); err != nil {
			return err
		}
	}
	return f.Check()
}

func try(ctx context.Context, p cli.Process, path string, f tryFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	dir, err := folder(p, path)
	if err == nil && f.files != "" {
		f.files, err = folder(p, f.files)
	}
	if err != nil {
		return err
	}
	t := &trial{Workspace: cli.Workspace{Process: p}, flags: f, dir: dir, trace: trace.New(p.Stdout)}
	if f.JSON {
		t.trace = trace.New(p.Stderr)
	}

	err = t.run(ctx)
	status := cli.StatusOf(ctx, err)
	if status == cli.ExitUsage {
		return err
	}
	if _, explained := errors.AsType[cli.ExitStatus](err); !explained && err != nil && ctx.Err() == nil {
		t.trace.Fail(err, p.Stderr)
	}
	summary := t.trace.Finish(status)
	if f.JSON {
		if err := cli.WriteJSON(p.Stdout, summary); err != nil {
			return err
		}
	}
	if status != 0 {
		return cli.ExitStatus(status)
	}
	return t.trace.Err()
}
