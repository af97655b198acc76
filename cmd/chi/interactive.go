package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"chi/cmd/chi/internal/terminal"
	"chi/cmd/chi/internal/tui"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/store"
)

// checkTerminal refuses to be interactive where nobody could be.
func (p process) checkTerminal() error {
	const remedy = `run chi -p "TEXT" for one turn without one, or see chi --help`
	switch {
	case !terminal.Is(p.stdin) || !terminal.Is(p.stdout):
		return hint.With(usagef("no prompt was given, and there is no terminal to type one on"), remedy)
	case p.env.Get("TERM") == "dumb":
		return hint.With(usagef("no prompt was given, and chi needs a terminal that can move its cursor (TERM is dumb)"), remedy)
	}
	return nil
}

// interact runs the interactive terminal on the session that f asks for. If
// prompt is set, the session begins with it. checkTerminal must have passed.
func (w workspace) interact(ctx context.Context, f *promptFlags, prompt string) error {
	first, err := w.openFirst(ctx, f)
	if err != nil {
		return err
	}
	options := tui.Options{
		In: w.stdin, Out: w.stdout, Env: w.env, Now: w.now, Home: w.dirs.Home, Origin: w.origin(),
		Session: first, Prompt: prompt, Sessions: w.resumable,
		Open: func(id string) (*tui.Session, error) {
			next := f.withSetup("", "", "") // a stored session remembers its own
			next.resume, next.scratch = id, false
			return w.openSession(ctx, next, f.shared)
		},
		Create: func(like event.State, cwd string) (*tui.Session, error) {
			if like == (event.State{Model: like.Model}) { // its bundles still load, so it has told no more
				like.Thinking, like.Toolkit = f.thinking, f.toolkit
			}
			next := f.withSetup(anchorScript(like.Model, cwd, w.dirs.Home), like.Thinking, like.Toolkit)
			return w.openSession(ctx, next, f.shared)
		},
	}
	if !f.scratch && options.Origin == event.FromUser {
		options.History = filepath.Join(w.dirs.State, "history", fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(w.project.Key()))))
	}
	ending, err := tui.Run(ctx, options)
	w.farewell(ending)
	return errors.Join(err, context.Cause(ctx))
}

// withSetup returns the flags of a later session in the same terminal.
func (f *launchFlags) withSetup(model, thinking, toolkit string) *launchFlags {
	flags := *f.sessionFlags
	flags.model, flags.thinking, flags.toolkit = model, thinking, toolkit
	return &launchFlags{sessionFlags: &flags, noBundles: f.noBundles, scratch: f.scratch}
}

func (w workspace) openFirst(ctx context.Context, f *promptFlags) (*tui.Session, error) {
	if f.attach == "" {
		return w.openSession(ctx, f.launchFlags, f.shared)
	}
	id, err := store.Find(w.dirs.Sessions(), f.attach)
	if err != nil {
		return nil, err
	}
	session, err := w.attachTo(ctx, id)
	if err != nil && !store.IsLive(w.dirs.Sessions(), id) {
		return nil, hint.With(err, "chi --resume %s opens it", id)
	}
	return session, err
}

// resumable lists the project's sessions that the user had a part in.
func (w workspace) resumable() ([]store.Summary, error) {
	sessions, err := w.listSessions(false)
	return slices.DeleteFunc(sessions, func(s store.Summary) bool { return s.Scratch || s.Kind == store.Delegate }), err
}

// farewell says how to get back to the session, if there is a way.
func (w workspace) farewell(ending tui.Ending) {
	id := ending.Session.ID
	switch {
	case store.Summarise(w.dirs.Sessions(), id).ID == "":
	case ending.Reason == tui.Detach && !ending.Session.Local:
		fmt.Fprintf(w.stdout, "Detached. Come back with: chi --shared --resume %s\n", id)
	case ending.Reason == "":
		fmt.Fprintf(w.stdout, "The session was ended from elsewhere. Go on with: chi --resume %s\n", id)
	default:
		fmt.Fprintf(w.stdout, "Go on with: chi --resume %s\n", id)
	}
}
