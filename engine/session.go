// Package engine is a session: the turn loop, its inbox and its event stream.
//
// It knows no front end. Prompts, answers, steers and cancellations come in
// through a Session's methods or its socket, and all that happens goes out as events.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"chi/engine/config"
	"chi/engine/debuglog"
	"chi/engine/event"
	"chi/engine/guard"
	"chi/engine/link"
	"chi/engine/mcp"
	"chi/engine/plugin"
	"chi/engine/proc"
	"chi/engine/source"
	"chi/engine/store"
	"chi/engine/task"
	"chi/engine/tool"
	"chi/engine/tool/files"
	"chi/engine/tool/shell"
)

// A Session is one conversation with its tools and bundles. It is safe for concurrent use.
type Session struct {
	options Options
	lineage store.Lineage
	log     *slog.Logger
	// life ends when the session is stopped or closed.
	life context.Context
	end  context.CancelFunc
	// firstRequest waits for sources that have no text yet.
	firstRequest sync.Once
	// startReason is what session_start handlers are told.
	startReason string
	// reminders counts how often the model was told of outstanding tasks. The running turn owns it.
	reminders int

	journal      *store.Log
	conversation conversation
	setup        atomic.Pointer[setup]
	instructions string
	tasks        *task.Manager
	sources      *source.Watcher
	feeds        []feed

	childEnv  []string
	processes proc.Group
	outputs   *tool.Outputs
	builtin   []tool.Tool
	plugins   *plugin.Set
	active    activeBundles
	approvals *guard.Approvals
	mcp       *mcp.Pool
	// lastFaults holds the text of each bundle's latest fault, by name.
	lastFaults sync.Map

	inbox     inbox
	questions questions
	stream    stream
	server    *link.Server
}

// Open creates or resumes a session. Start must follow, and then Close.
func Open(options Options) (s *Session, err error) {
	stored := options.Stored
	if stored == nil {
		if stored, err = Create(options.Dirs, options.Project, options.Lineage, options.Now()); err != nil {
			return nil, err
		}
	}
	options.Stored = nil // a long history is not worth holding twice
	s = newSession(options, stored)
	s.server, err = link.Listen(s.Dir(), s.linkInbox())
	if err != nil {
		return nil, errors.Join(err, s.journal.Close())
	}
	s.emit(event.SessionStart{
		SessionID: s.ID(), Model: options.Model.Name, Scripted: options.Model.Scripted,
		Cwd: options.Project.Cwd, Resumed: s.startReason == "resume", Scratch: s.lineage.Scratch,
	})
	s.instructions = instructions(options.Project, s.warn)
	s.setup.Store(s.newSetup(options.Model, options.Thinking, options.Toolkit))
	s.equip()
	if err := s.restore(stored.History); err != nil {
		s.end()
		s.tasks.Close()
		s.sources.Close()
		s.server.Close()
		return nil, errors.Join(err, s.journal.Close())
	}
	s.server.Serve()
	return s, nil
}

func newSession(options Options, stored *Stored) *Session {
	id := stored.Log.ID
	s := &Session{
		options:     options,
		lineage:     stored.History.Lineage,
		log:         options.Log.With("session", id),
		startReason: startReason(stored.History),
		journal:     stored.Log,
		childEnv:    proc.Environment(options.Env, options.Config),
		outputs:     tool.NewOutputs(filepath.Join(stored.Log.Dir, "outputs")),
		active:      newActiveBundles(),
		inbox:       newInbox(),
		questions:   questions{floor: make(chan struct{}, 1)},
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.childEnv = slices.Clip(append(config.Environ(s.childEnv).Without(config.SessionVariable), config.SessionVariable+"="+id))
	s.setBundles(options.Bundles)
	s.openMCP()
	if options.parent != nil {
		s.approvals = options.parent.approvals
	} else {
		s.approvals = guard.OpenApprovals(options.Dirs, options.Project, id, options.Now, s.warn)
	}
	return s
}

// equip gives the session its tools, its feeds and room for its bundles.
func (s *Session) equip() {
	s.builtin = append(files.Tools(s.Project().Cwd, s.Dirs().Home), shell.Tool(s.shellOptions()))
	if s.options.Memories != nil {
		s.builtin = append(s.builtin, s.options.Memories.Tools(func() string { return s.Model().Key })...)
	}
	s.openTasks()
	s.builtin = append(s.builtin, s.tasks.Tools()...)
	s.watchSources()
	s.builtin = append(s.builtin, s.sources.Tool(), s.delegateTool())
	s.plugins = s.newPlugins()
}

func (s *Session) shellOptions() shell.Options {
	return shell.Options{Cwd: s.Project().Cwd, Home: s.Dirs().Home, Env: s.childEnv, Group: &s.processes, Outputs: s.outputs}
}

// Start loads the bundles and waits for their session_start handlers. It
// reports and returns the faults of those that cannot load, and goes on without them.
func (s *Session) Start(ctx context.Context) []error {
	ctx, done := s.whileAlive(ctx)
	defer done()
	s.Log("turn").Info("session started", "reason", s.startReason, "model", s.Model().Name, "cwd", s.Project().Cwd)
	faults := s.loadBundles(ctx)
	s.plugins.Fire(ctx, plugin.SessionStart, map[string]string{"reason": s.startReason})
	s.emitState()
	s.inbox.ready()
	if ctx.Err() == nil { // otherwise bundles may be missing, and a later run tells them
		s.tasks.Announce()
	}
	return faults
}

// Close is Leave for the reason "quit".
func (s *Session) Close(ctx context.Context) error { return s.Leave(ctx, "quit") }

// Leave cancels what is running, and ends the session's VMs and processes. The
// reason, for session_end handlers, is quit, new, resume or fork. Once ctx has
// ended, they get only a moment.
func (s *Session) Leave(ctx context.Context, reason string) error {
	s.inbox.shut()
	s.end()
	defer context.AfterFunc(ctx, s.closeMCP)() // in a hurry, the servers do not wait for session_end
	s.inbox.beside.Wait()
	s.inbox.busy <- struct{}{}

	s.sources.Close() // first, or refreshes that are cut short would be stored as failures
	var closing sync.WaitGroup
	closing.Go(s.processes.Close)
	s.endTasks(ctx, reason)
	farewell, cancel := withLastWords(ctx)
	s.plugins.Fire(farewell, plugin.SessionEnd, map[string]string{"reason": reason})
	cancel()
	closing.Go(s.closeMCP)
	s.tasks.Close()
	s.plugins.Close()
	closing.Wait()
	if s.options.parent == nil {
		s.Model().Close()
	}
	s.emit(event.SessionEnd{Usage: s.Usage()})

	// Clients are let go last: one that sees the end can take the session over.
	s.server.Unlink()
	defer s.server.Close()
	if s.lineage.Scratch {
		return s.journal.Delete()
	}
	return s.journal.Close()
}

// ID names the session.
func (s *Session) ID() string { return s.journal.ID }

// Dir is the session's folder.
func (s *Session) Dir() string { return s.journal.Dir }

// Dirs are the folders that the session works from.
func (s *Session) Dirs() config.Dirs { return s.options.Dirs }

// Project is where the session works.
func (s *Session) Project() config.Project { return s.options.Project }

// Lineage says where the session came from.
func (s *Session) Lineage() store.Lineage { return s.lineage }

// Limits bound each of the session's bundles.
func (s *Session) Limits() config.Limits { return s.options.Config.Limits }

// Env is chi's own environment, secrets included.
func (s *Session) Env() config.Environ { return s.options.Env }

// ChildEnv is the environment of the processes that the session starts.
func (s *Session) ChildEnv() []string { return s.childEnv }

// Log returns the debug log for one part of chi.
func (s *Session) Log(tag string) *slog.Logger { return s.log.With(debuglog.TagKey, tag) }
