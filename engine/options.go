package engine

import (
	"log/slog"
	"time"

	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/grant"
	"chi/engine/link"
	"chi/engine/memory"
	"chi/engine/model"
	"chi/engine/proc"
	"chi/engine/script"
	"chi/engine/store"
)

// Options are all that a session takes from outside.
type Options struct {
	Dirs    config.Dirs
	Project config.Project
	Config  config.Config
	// Env is chi's own environment, before the policy is applied.
	Env config.Environ

	// Stored is the session to resume, which Open takes over. If it is nil, a new one is made with Lineage.
	Stored  *Stored
	Lineage store.Lineage

	Model model.Model
	// Thinking is a level, or "" to leave it to the server.
	Thinking string
	// Toolkit names the toolkit in Config that holds the only tools offered and allowed, or is "".
	Toolkit string
	// Allow holds unprotected rules whose asks pass without a question.
	Allow []string
	// Memories may be nil.
	Memories *memory.Library

	// Bundles are the active bundles, in name order.
	Bundles []bundle.Entry
	// Registry is where Bundles came from, and where a reload looks.
	Registry bundle.Registry
	// NoScripts leaves only the bundles' rules in force.
	NoScripts bool
	// NoPolling leaves the refreshing of attached context to others.
	NoPolling bool
	// TaskStandIn, if set, plays the commands of background tasks.
	TaskStandIn proc.StandIn
	// Settings lie over the bundles' settings in Config.
	Settings map[string]config.Settings
	// Compiled, if set, keeps compiled scripts in place of the state folder.
	Compiled script.Cache
	// Executable is chi's own binary, which hosts the scripts.
	Executable string
	// Bind builds ctx for one VM of a bundle.
	Bind func(*Session, *bundle.Bundle, *grant.Grant) script.API
	// Courier reaches other sessions. If it is nil, none can be sent to.
	Courier *link.Courier

	// Attended is true if somebody can answer questions.
	Attended bool
	// OneShot is true if the session ends with its turn, so that nothing can wake it later.
	OneShot bool
	// Observe gets each event, one at a time and in order. It must not call the session. It may be nil.
	Observe func(event.Event)
	Log     *slog.Logger
	Now     func() time.Time

	// parent is the session that a delegate works for.
	parent *Session
	// contextOf is the session whose attached context a borrowed one takes for its own.
	contextOf string
}

// Stored is a session's log, as store.Open or store.Create returned it.
type Stored struct {
	Log     *store.Log
	History *store.History
}

// Create makes the log of a session that nobody has opened yet.
func Create(dirs config.Dirs, project config.Project, lineage store.Lineage, now time.Time) (*Stored, error) {
	log, history, err := store.Create(dirs.Sessions(), store.Header{Created: now.UTC(), Cwd: project.Cwd, Project: project.Key(), Lineage: lineage})
	if err != nil {
		return nil, err
	}
	return &Stored{log, history}, nil
}
