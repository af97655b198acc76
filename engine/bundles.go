package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/grant"
	"chi/engine/hint"
	"chi/engine/plugin"
	"chi/engine/script"
)

// activeBundles is which version of each bundle is in force.
type activeBundles struct {
	inForce atomic.Pointer[bundlesInForce]
	// changed wakes WatchEdits.
	changed chan struct{}

	// changing is held, by a send, by a reload. It guards the rest.
	changing chan struct{}
	// tried holds the last version of each bundle that was read, good or bad.
	tried map[string]bundle.Entry
	// refused holds the wider permissions that the user did not grant.
	refused map[string]grant.Permissions
}

func newActiveBundles() activeBundles {
	return activeBundles{
		changed: make(chan struct{}, 1), changing: make(chan struct{}, 1),
		tried: map[string]bundle.Entry{}, refused: map[string]grant.Permissions{},
	}
}

// lock waits for a reload that is under way, so that no call overtakes it. It
// reports false, without the lock, if ctx ends first.
func (a *activeBundles) lock(ctx context.Context) bool {
	select {
	case a.changing <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (a *activeBundles) unlock() { <-a.changing }

type bundlesInForce struct {
	entries []bundle.Entry
	rules   *Rules
}

// Bundles returns the bundles in force, in name order. The caller must not change them.
func (s *Session) Bundles() []bundle.Entry { return s.active.inForce.Load().entries }

// Rules returns the guardrails in force.
func (s *Session) Rules() *Rules { return s.active.inForce.Load().rules }

func (s *Session) setBundles(entries []bundle.Entry) {
	s.active.inForce.Store(&bundlesInForce{entries, NewRules(s.Dirs(), s.Project(), s.options.Config, s.Env(), entries)})
	nudge(s.active.changed)
}

func (s *Session) newPlugins() *plugin.Set {
	options := plugin.Options{
		Launcher: script.Launcher{Executable: s.options.Executable, Zone: s.options.Env.Get("TZ"), Limits: s.Limits()},
		Cache:    cmp.Or(s.options.Compiled, script.NewCache(s.Dirs().Compiled(), s.options.Executable)),
		Grant:    func(b *bundle.Bundle) *grant.Grant { return b.Granted.Resolve(s.placeOf(b)) },
		Bind:     func(b *bundle.Bundle, g *grant.Grant) script.API { return s.options.Bind(s, b, g) },
		Commands: TerminalCommands(),
		Report:   s.report,
		Log:      s.Log("plugins"),
	}
	for _, builtin := range s.builtin {
		options.Tools = append(options.Tools, builtin.Name)
	}
	for _, command := range s.ownCommands() {
		options.Commands = append(options.Commands, command.Name)
	}
	return plugin.NewSet(options)
}

// placeOf fills in {settings.KEY} from config.yml alone, so that no flag widens a grant.
func (s *Session) placeOf(b *bundle.Bundle) grant.Place {
	return grant.Place{
		Project: s.Project(), Dirs: s.Dirs(), BundleDir: b.Dir,
		Settings: s.options.Config.Bundles[b.Name], CodeDirs: devDirs(s.Bundles()),
	}
}

// loadBundles checks the rules while the scripts load.
func (s *Session) loadBundles(ctx context.Context) []error {
	s.active.lock(context.WithoutCancel(ctx)) // a load that is cut short still marks the required bundles as missing
	defer s.active.unlock()
	entries := slices.Clone(s.Bundles())
	for i, entry := range entries {
		if !s.options.NoScripts {
			entries[i] = s.seekGrant(ctx, entry)
		}
		s.active.tried[entry.Name] = entries[i]
		if entry.Notice != "" {
			s.emit(Notice(entry.Name, event.Warn, entry.Notice))
		}
	}
	s.setBundles(entries)

	var faults []error
	var loading sync.WaitGroup
	if !s.options.NoScripts {
		loading.Go(func() { faults = s.plugins.Load(ctx, entries) })
	}
	errs, warnings := s.Rules().Problems()
	loading.Wait()

	for _, err := range faults {
		if fault, ok := errors.AsType[*plugin.Error](err); ok {
			s.report(fault)
		}
	}
	for _, warning := range warnings {
		s.warn(warning.Error())
	}
	for _, err := range errs {
		s.reportBadRules("", err)
	}
	return append(faults, errs...)
}

func (s *Session) reportBadRules(bundle string, err error) {
	s.emit(Notice(bundle, event.Error, "every tool call is denied until this is mended: "+hint.Text(err)))
}

// Settings returns a bundle's settings for this session.
func (s *Session) Settings(bundle string) config.Settings {
	settings := config.Settings{}
	maps.Copy(settings, s.options.Config.Bundles[bundle])
	maps.Copy(settings, s.options.Settings[bundle])
	return settings
}

// EnvFor is the environment of a bundle's processes: the session's, and the variables that it was granted.
func (s *Session) EnvFor(g *grant.Grant) []string {
	env := slices.Clip(s.childEnv)
	for _, name := range g.EnvNames() {
		_, inherited := config.Environ(env).Lookup(name)
		if value, set := s.Env().Lookup(name); set && !inherited {
			env = append(env, name+"="+value)
		}
	}
	return env
}
