package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/oneshot"
	"chi/cmd/chi/internal/terminal"
	"chi/engine"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/release"
)

const promptDetails = `The answer goes to stdout; the session's id, progress and notices go to stderr.
Piped input is added to the prompt. The model is --model, else $CHI_MODEL, else model: in config.yml.
Exit status: 0, 1 on failure, 2 for usage, 130 on Ctrl-C.`

type promptFlags struct {
	*sessionFlags
	stdin, noBundles bool
}

func setupPrompt(flags *pflag.FlagSet) action {
	f := promptFlags{sessionFlags: declareSessionFlags(flags,
		"set one of a bundle's session settings, as `BUNDLE.KEY=VALUE` (repeatable)", "print the event stream as JSON lines")}
	flags.BoolVar(&f.stdin, "stdin", false, "wait for piped input, however long it takes")
	flags.BoolVar(&f.noBundles, "no-bundles", false, "run no bundle's scripts; their rules still apply")
	version := flags.Bool("version", false, "print chi's version")

	return func(ctx context.Context, p process, _ []string) error {
		if *version {
			_, err := fmt.Fprintln(p.stdout, "chi", release.Version)
			return err
		}
		if f.prompt == "" && !f.stdin {
			return hint.With(usagef("no prompt was given"), `run chi -p "TEXT", or see chi --help`)
		}
		if err := f.check(); err != nil {
			return err
		}
		w, err := p.open()
		if err != nil {
			return err
		}
		return w.runPrompt(ctx, f)
	}
}

func (w workspace) runPrompt(ctx context.Context, f promptFlags) error {
	modelName := w.modelName(f.sessionFlags)
	if modelName == "" {
		return w.errNoModel()
	}
	log, logFile := w.openLog()
	defer logFile.Close()
	options, err := w.sessionOptions(f.sessionFlags, modelName, log)
	if err != nil {
		return err
	}
	options.NoScripts = f.noBundles
	if options.Settings, err = sessionSettings(f.set, options.Bundles); err != nil {
		return err
	}
	prompt, err := w.withPipedInput(ctx, f.prompt, f.stdin)
	if err != nil {
		return err
	}

	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	printer := &oneshot.Printer{Stdout: w.stdout, Stderr: w.stderr, JSON: f.json, Live: terminal.Is(w.stdout), Broken: abandon}
	options.Observe = printer.Observe
	err = w.attend(ctx, options, func(session *engine.Session) error {
		session.Start(ctx)
		return statusError(session.Run(ctx, prompt))
	})
	return cmp.Or(printer.Err(), err)
}

// attend opens a session whose questions go to the terminal, if there is one,
// lets work use it, and closes it.
func (w workspace) attend(ctx context.Context, options engine.Options, work func(*engine.Session) error) error {
	var session *engine.Session
	if tty := terminal.Open(w.stdin, w.stderr); tty != nil {
		defer tty.Close()
		show := options.Observe
		options.Attended = true
		options.Observe = func(e event.Event) {
			tty.Observe(e, func(id int, answer event.Answer) error { return session.Answer(id, answer) })
			show(e)
		}
	}
	session, err := engine.Open(options)
	if err != nil {
		return err
	}
	err = work(session)
	return cmp.Or(session.Close(ctx), err)
}

// statusError turns a status that the front end has already explained into an exit status.
func statusError(status event.Status) error {
	if status == event.OK {
		return nil
	}
	return exitStatus(exitFailure)
}
