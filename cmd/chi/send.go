package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/terminal"
	"chi/engine"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/store"
)

type sendFlags struct {
	sessionFlags
	message   string
	new, wait bool
}

func sendCommand() command {
	return command{
		name: "send", operands: "[ID]",
		summary: "Give a session a message, from another terminal or a script.",
		details: `If nobody has the session open, a detached worker runs it, and exits when it has nothing left to do.
Without --wait, stdout gets the session's id once the message is accepted.
Exit status: 0, 1 on failure, 2 for usage, 3 if --wait met a question, which chi answer ID answers.`,
		setup: func(flags *pflag.FlagSet) action {
			f := &sendFlags{}
			flags.StringVarP(&f.message, "message", "m", "", "the message: `TEXT`, or a /command")
			flags.BoolVar(&f.new, "new", false, "start a new session in this folder")
			flags.BoolVar(&f.wait, "wait", false, "wait for the answer, and print it")
			flags.StringVar(&f.model, "model", "", "with --new: the model, as `HOST:MODEL` or script:FILE")
			flags.StringVar(&f.thinking, "thinking", "", "with --new: the thinking `LEVEL`")
			flags.StringVar(&f.toolkit, "toolkit", "", "with --new: the toolkit's `NAME`")
			flags.BoolVar(&f.json, "json", false, "print one JSON object")
			return inWorkspace(func(w workspace, ctx context.Context, operands []string) error { return w.send(ctx, operands, f) })
		},
	}
}

func (f *sendFlags) checkWith(operands []string) error {
	switch {
	case f.new == (len(operands) == 1):
		return usagef("name a session, or give --new")
	case f.message == "":
		return hint.With(usagef("no message was given"), `add -m "TEXT"`)
	case !f.new && f.model+f.thinking+f.toolkit != "":
		return hint.With(usagef("--model, --thinking and --toolkit go with --new"), "to change a session's, send it /model, /thinking or /toolkit")
	}
	return f.check()
}

// origin is the user only for a person at a terminal.
func (p process) origin() event.Origin {
	if p.isCommandOfSession() || !terminal.Is(p.stdin) {
		return event.FromParent
	}
	return event.FromUser
}

func (w workspace) send(ctx context.Context, operands []string, f *sendFlags) error {
	if err := f.checkWith(operands); err != nil {
		return err
	}
	id, err := w.recipient(operands, f)
	if err != nil {
		return err
	}
	if f.wait && id == w.env.Get(config.SessionVariable) {
		return hint.With(errors.New("a session's own command cannot wait for its answer, since the session may be waiting for the command"), "leave out --wait")
	}
	// What an agent sends is never a command: it could turn off what holds it back.
	input := store.Input{ID: store.NewID(), Text: f.message, Origin: w.origin(), Literal: w.isCommandOfSession()}
	courier := w.courier()
	if name := w.explicitModel(&f.sessionFlags); name != "" {
		courier.Flags = []string{"--model", w.anchorScript(name)}
	}
	client, err := courier.Deliver(ctx, id, input)
	if err != nil {
		if f.new {
			_ = store.Delete(w.dirs.Sessions(), id) // it holds nothing, unless it is live
		}
		return err
	}
	defer client.Close()
	report := followed{SessionID: id, Status: "accepted"}
	if f.wait {
		fmt.Fprintln(w.stderr, "Session:", id)
		if report, err = w.follow(ctx, client, id, input.ID, openQuestion(client)); err != nil {
			return err
		}
	}
	return w.writeFollowed(report, f.json)
}

func (w workspace) recipient(operands []string, f *sendFlags) (string, error) {
	if !f.new {
		return store.Find(w.dirs.Sessions(), operands[0])
	}
	return w.createSession(&f.sessionFlags)
}

// createSession stores an empty session, for a worker to open.
func (w workspace) createSession(f *sessionFlags) (string, error) {
	name := w.modelName(f)
	if name == "" {
		return "", w.errNoModel()
	}
	log, logFile := w.openLog()
	defer logFile.Close()
	if _, err := w.sessionOptions(f, name, log); err != nil { // a worker could not give a usage error
		return "", err
	}
	stored, err := engine.Create(w.dirs, w.project, store.Lineage{}, w.now())
	if err != nil {
		return "", err
	}
	settings := store.Settings{Model: w.anchorScript(name), Default: name == w.config.Model, Thinking: f.thinking, Toolkit: f.toolkit}
	if err := stored.Log.Append(store.Entry{Time: w.now().UTC(), Settings: &settings}); err != nil {
		return "", errors.Join(err, stored.Log.Delete())
	}
	return stored.Log.ID, stored.Log.Close()
}

// anchorScript makes a scripted model's name mean the same from any folder.
func (w workspace) anchorScript(name string) string { return anchorScript(name, w.cwd, w.dirs.Home) }

func anchorScript(name, dir, home string) string {
	if file, scripted := strings.CutPrefix(name, config.ScriptHost+":"); scripted {
		return config.ScriptHost + ":" + fspath.Abs(file, dir, home)
	}
	return name
}
