package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"chi/engine"
	"chi/engine/config"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/link"
	"chi/engine/store"
)

// launchFlags say which session to open, and how.
type launchFlags struct {
	*sessionFlags
	noBundles bool
	// resume is an ID or its prefix, and latest is --continue.
	resume  string
	latest  bool
	scratch bool
}

func declareLaunchFlags(flags *pflag.FlagSet) *launchFlags {
	f := &launchFlags{sessionFlags: declareSessionFlags(flags,
		"set one of a bundle's session settings, as `BUNDLE.KEY=VALUE` (repeatable)", "print the event stream as JSON lines")}
	flags.BoolVar(&f.noBundles, "no-bundles", false, "run no bundle's scripts; their rules still apply")
	return f
}

// launch gathers the options of the session that f asks for, and lets use open it.
func (w workspace) launch(f *launchFlags, use func(engine.Options) error) error {
	stored, err := w.openStored(f)
	if err != nil {
		return err
	}
	flags := *f.sessionFlags
	modelName := w.modelName(&flags)
	if stored != nil {
		defer stored.Log.Close() // the session closes it first, if it gets that far
		if modelName, err = w.adopt(stored.History, &flags); err != nil {
			return err
		}
	}

	log, logFile := w.openLog()
	defer logFile.Close()
	options, err := w.sessionOptions(&flags, modelName, log)
	if err != nil {
		return err
	}
	options.Stored, options.Lineage.Scratch = stored, f.scratch
	options.NoScripts, options.Courier = f.noBundles, new(w.courier())
	if options.Settings, err = sessionSettings(f.set, options.Bundles); err != nil {
		return err
	}
	return use(options)
}

// openStored returns the session to resume, or nil for a new one.
func (w workspace) openStored(f *launchFlags) (*engine.Stored, error) {
	id, err := w.chosenSession(f)
	if id == "" {
		return nil, err
	}
	log, history, err := store.Open(w.dirs.Sessions(), id)
	if errors.Is(err, store.ErrLive) {
		return nil, hint.With(err, "give it a message with chi send %[1]s -m TEXT, or end it with chi sessions stop %[1]s", id)
	} else if err != nil {
		return nil, err
	}
	return &engine.Stored{Log: log, History: history}, nil
}

func (w workspace) chosenSession(f *launchFlags) (string, error) {
	switch {
	case f.resume != "" && f.latest:
		return "", usagef("--resume and --continue both name a session; give one")
	case f.resume != "":
		return store.Find(w.dirs.Sessions(), f.resume)
	case !f.latest:
		return "", nil
	}
	sessions, err := w.listSessions(false)
	// Another worktree's session would go on working there.
	index := slices.IndexFunc(sessions, func(s store.Summary) bool {
		return fspath.Within(w.project.Root(), s.Cwd) && !s.Scratch && s.Bundle == ""
	})
	if index < 0 {
		return "", cmp.Or(err, hint.With(errors.New("there is no session to continue in this project"), "chi sessions list --all shows the others"))
	}
	return sessions[index].ID, nil
}

// adopt moves to a stored session's folder, fills in the flags that it remembers, and returns its model.
func (w *workspace) adopt(history *store.History, flags *sessionFlags) (modelName string, err error) {
	lost := fmt.Errorf("the folder of session %s, %s, is gone", history.ID, history.Cwd)
	if history.Cwd == "" {
		lost = fmt.Errorf("the log of session %s no longer names its folder", history.ID)
	}
	if info, err := os.Stat(history.Cwd); err == nil && info.IsDir() {
		w.project = config.FindProject(history.Cwd)
	} else if w.cwd == "/" { // as in a worker
		return "", hint.With(lost, "resume it with chi --resume, in the folder that it should work in now")
	} else {
		w.warn(fmt.Sprintf("%v; it goes on in %s", lost, w.project.Cwd))
	}
	settings := history.Settings()
	flags.thinking, flags.toolkit = cmp.Or(flags.thinking, settings.Thinking), cmp.Or(flags.toolkit, settings.Toolkit)
	if settings.Default {
		settings.Model = cmp.Or(w.config.Model, settings.Model)
	}
	if w.cwd != history.Cwd {
		settings.Model = anchorScript(settings.Model, history.Cwd, w.dirs.Home)
	}
	return cmp.Or(w.explicitModel(flags), settings.Model, w.config.Model), nil
}

// courier starts workers with chi's own environment, but unmarked: a worker is nobody's command.
func (w workspace) courier() link.Courier {
	return link.Courier{Sessions: w.dirs.Sessions(), Executable: w.executable, Env: w.env.Without(config.SessionVariable).Without(modelVariable)}
}
