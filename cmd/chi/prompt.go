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
	"chi/engine/plain"
	"chi/engine/release"
)

const promptDetails = `The answer goes to stdout; the session's id, progress and notices go to stderr.
Piped input is added to the prompt. The model is --model, else $CHI_MODEL, else model: in config.yml.
Exit status: 0, 1 on failure, 2 for usage, 130 on Ctrl-C.`

type promptFlags struct {
	*launchFlags
	stdin bool
}

func declarePromptFlags(flags *pflag.FlagSet) *promptFlags {
	f := &promptFlags{launchFlags: declareLaunchFlags(flags)}
	flags.BoolVar(&f.stdin, "stdin", false, "wait for piped input, however long it takes")
	return f
}

func setupPrompt(flags *pflag.FlagSet) action {
	f := declarePromptFlags(flags)
	flags.StringVar(&f.resume, "resume", "", "go on with the session whose id starts with `ID`")
	flags.BoolVar(&f.latest, "continue", false, "go on with the latest session of this project")
	version := flags.Bool("version", false, "print chi's version")

	return func(ctx context.Context, p process, _ []string) error {
		if *version {
			_, err := fmt.Fprintln(p.stdout, "chi", release.Version)
			return err
		}
		if flags.NFlag() == 0 {
			if err := p.offerInit(ctx); err != nil {
				return err
			}
		}
		return p.converse(ctx, f)
	}
}

func scratchCommand() command {
	return command{
		name: "scratch", summary: "Start a session that is deleted when it ends.",
		setup: func(flags *pflag.FlagSet) action {
			f := declarePromptFlags(flags)
			f.scratch = true
			return func(ctx context.Context, p process, _ []string) error { return p.converse(ctx, f) }
		},
	}
}

func (p process) converse(ctx context.Context, f *promptFlags) error {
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
	if f.scratch {
		_, _ = w.listSessions(true) // deletes those that a crash left
	}
	return w.launch(f.launchFlags, func(options engine.Options) error { return w.runPrompt(ctx, f, options) })
}

func (w workspace) runPrompt(ctx context.Context, f *promptFlags, options engine.Options) error {
	prompt, err := w.withPipedInput(ctx, f.prompt, f.stdin)
	if err != nil {
		return err
	}
	if options.Project.Cwd != w.project.Cwd {
		fmt.Fprintln(w.stderr, "chi: the session works in", plain.Visible(options.Project.Cwd))
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	printer := &oneshot.Printer{Stdout: w.stdout, Stderr: w.stderr, JSON: f.json, Live: terminal.Is(w.stdout), Broken: abandon}
	options.Observe = printer.Observe
	err = w.attend(ctx, options, func(session *engine.Session) error {
		session.Start(ctx)
		status := session.Run(ctx, prompt)
		session.Drain(ctx)
		return statusError(status)
	})
	return cmp.Or(printer.Err(), err)
}

// attend opens a one-shot session whose questions go to the terminal, if there is one,
// lets work use it, and closes it.
func (w workspace) attend(ctx context.Context, options engine.Options, work func(*engine.Session) error) error {
	var session *engine.Session
	options.OneShot = true
	if tty := terminal.Open(w.stdin, w.stderr); tty != nil {
		defer tty.Close()
		show := options.Observe
		options.Attended = true
		options.Observe = func(e event.Event) {
			tty.Observe(e, func(id int, answer event.Answer) error {
				answer.Parent = w.isCommandOfSession()
				refusal := session.Answer(id, answer)
				if refusal != nil && session.Answer(id, event.Answer{}) == nil { // or it would wait for ever
					w.warn(hint.Text(refusal))
				}
				return refusal
			})
			show(e)
		}
	}
	session, err := engine.Open(options)
	if err != nil {
		return err
	}
	defer killTasksOnQuit(ctx, session)()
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

// isCommandOfSession reports whether an agent started this chi, rather than the user.
func (p process) isCommandOfSession() bool { return p.env.Get(engine.SessionVariable) != "" }
