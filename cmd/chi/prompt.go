package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/oneshot"
	"chi/cmd/chi/internal/terminal"
	"chi/engine"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/release"
)

const promptDetails = `Without -p, chi is interactive: type /help there.
With -p, the answer goes to stdout; the session's id, progress and notices go to stderr.
Piped input is added to the prompt. The model is --model, else $CHI_MODEL, else model: in config.yml.
Exit status: 0, 1 on failure, 2 for usage, 130 on Ctrl-C.`

type promptFlags struct {
	*launchFlags
	flags *pflag.FlagSet
	stdin bool
	// attach and shared are for the interactive terminal.
	attach string
	shared bool
}

func declarePromptFlags(flags *pflag.FlagSet) *promptFlags {
	f := &promptFlags{launchFlags: declareLaunchFlags(flags), flags: flags}
	flags.BoolVar(&f.stdin, "stdin", false, "wait for piped input, however long it takes")
	return f
}

func setupPrompt(flags *pflag.FlagSet) action {
	f := declarePromptFlags(flags)
	flags.StringVar(&f.resume, "resume", "", "go on with the session whose id starts with `ID`")
	flags.BoolVar(&f.latest, "continue", false, "go on with the latest session of this project")
	flags.StringVar(&f.attach, "attach", "", "join the live session whose id starts with `ID`")
	flags.BoolVar(&f.shared, "shared", false, "run the session in a worker, which outlasts /detach or a closed terminal")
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
	if err := cmp.Or(f.check(), p.checkMode(f)); err != nil {
		return err
	}
	w, err := p.open()
	if err != nil {
		return err
	}
	if f.scratch {
		_, _ = w.listSessions(true) // deletes those that a crash left
	}
	if f.interactive() {
		return w.interact(ctx, f, "")
	}
	if p.shortLived != nil {
		p.shortLived()
	}
	return w.launch(f.launchFlags, func(options engine.Options) error { return w.runPrompt(ctx, f, options) })
}

func (f *promptFlags) interactive() bool { return !f.given("prompt") && !f.stdin }

// checkMode refuses flags that the chosen front end would ignore.
func (p process) checkMode(f *promptFlags) error {
	switch {
	case f.given("prompt") && f.prompt == "" && !f.stdin, f.interactive() && f.json:
		return hint.With(usagef("no prompt was given"), `run chi -p "TEXT", or see chi --help`)
	case !f.interactive() && (f.given("attach") || f.shared):
		return hint.With(usagef("--attach and --shared are for the interactive terminal, not for -p"), `chi send ID -m "TEXT" gives a session a message`)
	case f.given("attach") && (f.attach == "" || f.flags.NFlag() > 1):
		return hint.With(usagef("--attach takes a session's id, and no other flag"), "the session keeps its own settings; chi sessions list shows the ids")
	case f.interactive():
		return p.checkTerminal()
	}
	return nil
}

func (f *promptFlags) given(flag string) bool { return f.flags.Changed(flag) }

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
func (p process) isCommandOfSession() bool { return p.env.Get(config.SessionVariable) != "" }
