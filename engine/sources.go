package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/source"
)

// Attached is the session's attached context.
func (s *Session) Attached() *source.Watcher { return s.sources }

func (s *Session) watchSources() {
	s.sources = source.Watch(source.Options{
		Dirs: s.Dirs(), Project: s.Project(), SessionID: cmp.Or(s.options.contextOf, s.ID()),
		Fetcher: s.Fetcher(), Polls: s.polls, Log: s.Log("context"), Now: s.options.Now,
		Emit: s.emit, News: s.inbox.nudge, Warn: func(err error) { s.warn(hint.Text(err)) },
	})
	s.feeds = append(s.feeds, feed{s.sources, event.FromContext})
}

// polls is false for what this session may not run, since a failure here would be every session's.
func (s *Session) polls(spec source.Spec) bool {
	return !s.options.NoPolling && (!s.options.NoScripts || !spec.RunsBundle())
}

// Refresh fetches a source from outside any session. A provider needs a sandbox and
// a ctx, so it borrows one, whose attached context is that of sessionID, if given.
func Refresh(ctx context.Context, options Options, sessionID string, listed source.Source) (refreshed source.Source, err error) {
	options.contextOf = sessionID
	err = Borrow(ctx, options, func(s *Session) (err error) {
		if sessionID != "" {
			s.childEnv = append(config.Environ(s.childEnv).Without(config.SessionVariable), config.SessionVariable+"="+sessionID)
		}
		refreshed, err = s.Fetcher().Refresh(ctx, listed)
		return err
	})
	return refreshed, err
}

// Fetcher refreshes sources with the session's environment, and runs providers with its ctx.
func (s *Session) Fetcher() source.Fetcher {
	return source.Fetcher{
		Bundle: s.options.Registry.Entry, RunScript: s.runProvider, Group: &s.processes,
		Dir: s.Project().Cwd, Env: s.childEnv, Timeout: s.Limits().Provider.Duration(), Now: s.options.Now,
		BundleEnv: func(entry bundle.Entry) []string {
			return s.EnvFor(entry.Bundle.Granted.Resolve(s.placeOf(entry.Bundle)))
		},
	}
}

func (s *Session) runProvider(ctx context.Context, entry bundle.Entry, script string, input source.ProviderInput) (json.RawMessage, error) {
	return s.plugins.Provide(ctx, entry.Bundle, script, input)
}

func (s *Session) contextCommand(context.Context, string) (string, error) {
	var lines []string
	for _, attached := range s.sources.List() {
		line := fmt.Sprintf("%s (%s): %s", attached.Name, attached.Scope(), attached.Condition(s.options.Now()))
		if attached.Why != "" {
			line += " · " + attached.Why
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return "No context is attached. chi context add attaches a command, a URL or pushed text.", nil
	}
	return strings.Join(lines, "\n"), nil
}
