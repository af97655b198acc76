// Package engine is a session: the turn loop, its inbox and its event stream.
//
// It knows no front end. Prompts, answers, steers and cancellations come in
// through a Session's methods, and all that happens goes out as events.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/debuglog"
	"chi/engine/event"
	"chi/engine/grant"
	"chi/engine/guard"
	"chi/engine/model"
	"chi/engine/plugin"
	"chi/engine/proc"
	"chi/engine/script"
	"chi/engine/store"
	"chi/engine/tool"
	"chi/engine/tool/files"
	"chi/engine/tool/shell"
)

// Options are all that a session takes from outside.
type Options struct {
	Dirs    config.Dirs
	Project config.Project
	Config  config.Config
	// Env is chi's own environment, before the policy is applied.
	Env   config.Environ
	Model model.Model
	// Thinking is a level, or "" to leave it to the server.
	Thinking string
	// Toolkit, unless nil, holds globs for the only tools that are offered and allowed.
	Toolkit []string
	// Allow holds unprotected rules whose asks pass without a question.
	Allow []string

	// Bundles are the active bundles, in name order.
	Bundles []bundle.Entry
	// Registry is where Bundles came from, and where a reload looks.
	Registry bundle.Registry
	// NoScripts leaves only the bundles' rules in force.
	NoScripts bool
	// Settings lie over the bundles' settings in Config.
	Settings map[string]config.Settings
	// Executable is chi's own binary, which hosts the scripts.
	Executable string
	// Bind builds ctx for one VM of a bundle.
	Bind func(*Session, *bundle.Bundle, *grant.Grant) script.API

	// Attended is true if somebody can answer questions.
	Attended bool
	// Observe gets each event, one at a time and in order. It must not call the session.
	Observe func(event.Event)
	Log     *slog.Logger
	Now     func() time.Time
}

// A Session is one conversation with its tools and bundles. It is safe for concurrent use.
type Session struct {
	options   Options
	log       *slog.Logger
	journal   *store.Log
	system    string
	childEnv  []string
	processes proc.Group
	outputs   *tool.Outputs
	builtin   []tool.Tool
	plugins   *plugin.Set
	active    activeBundles
	approvals *guard.Approvals
	stream    stream
	questions questions
	// busy is held, by a send, by the running turn or command.
	busy chan struct{}

	mu       sync.Mutex
	messages []model.Message
	usage    model.Usage
	calls    int
	steers   []steer
	turn     *turn // nil between turns
}

// Open creates a session and its log. Start must follow, and then Close.
func Open(options Options) (*Session, error) {
	journal, err := store.Create(options.Dirs.Sessions(), store.Header{
		Created: options.Now().UTC(), Cwd: options.Project.Cwd, Project: options.Project.Key(), Model: options.Model.Name,
	})
	if err != nil {
		return nil, err
	}
	s := &Session{
		options:   options,
		log:       options.Log.With("session", journal.ID),
		journal:   journal,
		childEnv:  proc.Environment(options.Env, options.Config),
		outputs:   tool.NewOutputs(filepath.Join(journal.Dir, "outputs")),
		stream:    stream{observe: options.Observe},
		questions: questions{floor: make(chan struct{}, 1)},
		busy:      make(chan struct{}, 1),
	}
	s.setBundles(options.Bundles)
	s.approvals = guard.OpenApprovals(options.Dirs, options.Project, journal.ID, options.Now, s.warn)
	cwd, home := options.Project.Cwd, options.Dirs.Home
	s.builtin = append(files.Tools(cwd, home), shell.Tool(shell.Options{
		Cwd: cwd, Home: home, Env: s.childEnv, Group: &s.processes, Outputs: s.outputs,
	}))
	s.plugins = s.newPlugins()
	s.emit(event.SessionStart{SessionID: s.ID(), Model: options.Model.Name, Scripted: options.Model.Scripted, Cwd: cwd})
	s.system = systemPrompt(options.Project, s.warn)
	return s, nil
}

// Start loads the bundles and waits for their session_start handlers. It
// reports and returns the faults of those that cannot load, and goes on without them.
func (s *Session) Start(ctx context.Context) []error {
	s.Log("turn").Info("session started", "model", s.options.Model.Name, "cwd", s.options.Project.Cwd)
	faults := s.loadBundles(ctx)
	s.plugins.Fire(ctx, plugin.SessionStart, map[string]string{"reason": "new"})
	return faults
}

// Close cancels what is running, and ends the session's VMs and processes.
// Once ctx has ended, session_end handlers get only a moment.
func (s *Session) Close(ctx context.Context) error {
	s.Cancel()
	s.busy <- struct{}{}

	var closing sync.WaitGroup
	closing.Go(s.processes.Close)
	farewell, cancel := withLastWords(ctx)
	s.plugins.Fire(farewell, plugin.SessionEnd, map[string]string{"reason": "quit"})
	cancel()
	s.plugins.Close()
	closing.Wait()
	s.options.Model.Close()
	s.emit(event.SessionEnd{Usage: s.Usage()})
	return errors.Join(s.journal.Sync(), s.journal.Close())
}

// withLastWords returns a context for handlers that hear of an ending. It
// outlasts ctx by just enough for a healthy one to run.
func withLastWords(ctx context.Context) (context.Context, context.CancelFunc) {
	const grace = 100 * time.Millisecond
	brief, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return brief, func() { stop(); cancel() }
}

// ID names the session.
func (s *Session) ID() string { return s.journal.ID }

// Dir is the session's folder.
func (s *Session) Dir() string { return s.journal.Dir }

// Dirs are the folders that the session works from.
func (s *Session) Dirs() config.Dirs { return s.options.Dirs }

// Project is where the session works.
func (s *Session) Project() config.Project { return s.options.Project }

// Model is the model that the session talks to.
func (s *Session) Model() model.Model { return s.options.Model }

// Limits bound each of the session's bundles.
func (s *Session) Limits() config.Limits { return s.options.Config.Limits }

// Env is chi's own environment, secrets included.
func (s *Session) Env() config.Environ { return s.options.Env }

// ChildEnv is the environment of the processes that the session starts.
func (s *Session) ChildEnv() []string { return s.childEnv }

// Log returns the debug log for one part of chi.
func (s *Session) Log(tag string) *slog.Logger { return s.log.With(debuglog.TagKey, tag) }
