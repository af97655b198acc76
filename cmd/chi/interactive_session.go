package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"

	"chi/cmd/chi/internal/tui"
	"chi/engine"
	"chi/engine/link"
	"chi/engine/store"
	"chi/engine/task"
)

// openSession returns the session that f asks for. One that is live is attached to.
func (w workspace) openSession(ctx context.Context, f *launchFlags, shared bool) (session *tui.Session, err error) {
	id, err := w.chosenSession(f)
	if err != nil {
		return nil, err
	}
	var warnings strings.Builder // they would garble the screen
	w.stderr = &warnings
	switch {
	case id != "" && store.IsLive(w.dirs.Sessions(), id):
		session, err = w.attachTo(ctx, id)
		if err == nil && len(w.workerFlags(f)) > 0 {
			w.warn("the session was live already, so it keeps the model and settings that it has")
		}
	case shared:
		session, err = w.share(ctx, f, id)
	default:
		session, err = w.host(ctx, f)
	}
	if err == nil {
		session.Warnings = strings.Split(warnings.String(), "chi: warning: ")[1:]
	}
	return session, err
}

func (w workspace) attachTo(ctx context.Context, id string) (*tui.Session, error) {
	client, err := link.Dial(ctx, w.dirs.Sessions(), id)
	if err != nil {
		return nil, err
	}
	return w.remote(ctx, client, id, "attached"), nil
}

// share has a worker run the session with that ID, or a new one.
func (w workspace) share(ctx context.Context, f *launchFlags, id string) (_ *tui.Session, err error) {
	fresh := id == ""
	if fresh {
		if id, err = w.createSession(f.sessionFlags); err != nil {
			return nil, err
		}
	}
	courier := w.courier()
	courier.Flags = w.workerFlags(f)
	client, err := courier.Attach(ctx, id)
	if err != nil {
		if fresh {
			w.dropIfUnused(id)
		}
		return nil, err
	}
	return w.remote(ctx, client, id, "shared"), nil
}

// workerFlags spells f as a command line.
func (w workspace) workerFlags(f *launchFlags) (flags []string) {
	add := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				flags = append(flags, "--"+name+"="+value)
			}
		}
	}
	add("model", w.anchorScript(w.explicitModel(f.sessionFlags)))
	add("thinking", f.thinking)
	add("toolkit", f.toolkit)
	add("set", f.set...)
	add("allow", f.allow...)
	add("memory", f.memory...)
	add("mute", f.mute...)
	if f.noBundles {
		add("no-bundles", "true")
	}
	return flags
}

// remote is a session in another process, which only /exit ends.
func (w workspace) remote(ctx context.Context, client *link.Client, id, mode string) *tui.Session {
	return &tui.Session{
		Client: client, ID: id, Dir: filepath.Join(w.dirs.Sessions(), id), Mode: mode,
		Leave: once(func(reason string) error {
			defer client.Close()
			if reason != tui.Quit {
				return nil
			}
			defer w.dropIfUnused(id)
			return client.Stop(ctx)
		}),
	}
}

// host runs a session in this process. It returns before the bundles load.
func (w workspace) host(ctx context.Context, f *launchFlags) (*tui.Session, error) {
	opened, ended := make(chan *tui.Session), make(chan error, 1)
	begin, reasons := make(chan bool, 2), make(chan string, 1)
	go func() {
		ended <- w.launch(f, func(options engine.Options) error {
			options.Attended = true
			session, err := engine.Open(options)
			if err != nil {
				return err
			}
			client, err := link.Dial(ctx, w.dirs.Sessions(), session.ID())
			if err != nil {
				return errors.Join(err, session.Close(ctx))
			}
			shown := &tui.Session{Client: client, ID: session.ID(), Dir: session.Dir(), Local: true, Begin: func() { begin <- true }}
			if session.Lineage().Scratch {
				shown.Mode = "scratch"
			}
			shown.Leave = once(func(reason string) error {
				defer client.Close()
				reasons <- strings.Replace(reason, tui.Detach, tui.Quit, 1) // it cannot outlive the terminal
				session.Stop()
				begin <- false
				return <-ended
			})
			opened <- shown
			if <-begin {
				runHosted(ctx, session)
			}
			defer w.dropIfUnused(session.ID())
			select {
			case reason := <-reasons:
				return session.Leave(ctx, reason)
			default: // it was stopped from elsewhere
				return session.Close(ctx)
			}
		})
	}()
	select {
	case session := <-opened:
		return session, nil
	case err := <-ended:
		return nil, err
	}
}

// runHosted returns when ctx ends or the session is stopped.
func runHosted(ctx context.Context, session *engine.Session) {
	session.Start(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { session.WatchEdits(ctx) })
	session.Serve(ctx)
	watching.Wait()
}

// dropIfUnused deletes a session in which nothing happened, so that --continue does not find it.
func (w workspace) dropIfUnused(id string) {
	summary := store.Summarise(w.dirs.Sessions(), id)
	if summary.ID == "" || summary.Title != "" {
		return
	}
	if tasks, problems := task.List(filepath.Join(w.dirs.Sessions(), id), w.now()); len(tasks)+len(problems) == 0 {
		_ = store.Delete(w.dirs.Sessions(), id) // somebody else may have it open by now
	}
}

// once returns leave such that only its first call counts.
func once(leave func(reason string) error) func(string) error {
	var first sync.Once
	var err error
	return func(reason string) error {
		first.Do(func() { err = leave(reason) })
		return err
	}
}
