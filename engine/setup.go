package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/model/connect"
	"chi/engine/store"
)

// A setup is the choices that may change between two requests. It is never changed in place.
type setup struct {
	model             model.Model
	thinking, toolkit string
	patterns          []string // the toolkit's
	system            string
}

func (s *Session) newSetup(m model.Model, thinking, toolkit string) *setup {
	next := &setup{model: m, thinking: thinking, toolkit: toolkit, patterns: s.options.Config.Toolkits[toolkit], system: s.instructions}
	if s.options.Memories != nil {
		next.system = strings.TrimSpace(next.system + "\n\n" + s.options.Memories.Prompt(m.Key))
	}
	return next
}

// allows reports whether the toolkit, if there is one, has the tool.
func (c *setup) allows(tool string) bool {
	return c.toolkit == "" || slices.ContainsFunc(c.patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, tool) // config has checked the patterns
		return matches
	})
}

func (s *Session) settingsOf(c *setup) *store.Settings {
	return &store.Settings{Model: c.model.Name, Default: c.model.Name == s.options.Config.Model, Thinking: c.thinking, Toolkit: c.toolkit}
}

// Model is the model that the session talks to now.
func (s *Session) Model() model.Model { return s.setup.Load().model }

// choose logs a new setup, which holds from the next request.
func (s *Session) choose(next *setup) error {
	if err := s.record(store.Entry{Settings: s.settingsOf(next)}); err != nil {
		return err
	}
	s.setup.Store(next)
	s.plugins.SyncState()
	s.emitState()
	return nil
}

func (s *Session) emitState() {
	current := s.setup.Load()
	s.emit(event.State{
		Model: current.model.Name, Scripted: current.model.Scripted, Thinking: current.thinking, Toolkit: current.toolkit,
		Tokens: s.promptTokens(current), Window: current.model.Window, Usage: s.Usage(),
	})
}

func (s *Session) modelCommand(_ context.Context, name string) (string, error) {
	current := s.setup.Load()
	if name == "" {
		return "The model is " + current.model.Name + "." + cmp.Or(choices(s.configuredModels()), " /model HOST:MODEL changes it."), nil
	}
	next, err := connect.Open(name, connect.Options{Config: s.options.Config, Env: s.Env(), Cwd: s.Project().Cwd, Home: s.Dirs().Home, Log: s.Log("http")})
	if err != nil {
		return "", err
	}
	current.model.Close()
	return "The model is now " + next.Name + ".", s.choose(s.newSetup(next, current.thinking, current.toolkit))
}

func (s *Session) configuredModels() []string {
	var names []string
	for name, host := range s.options.Config.Hosts {
		for served := range host.Models {
			names = append(names, name+":"+served)
		}
	}
	slices.Sort(names)
	return names
}

func (s *Session) thinkingCommand(_ context.Context, level string) (string, error) {
	current := s.setup.Load()
	switch {
	case level == "":
		return "Thinking is " + cmp.Or(current.thinking, "left to the server") + "." + choices(config.ThinkingLevels()), nil
	case !slices.Contains(config.ThinkingLevels(), level):
		return "", fmt.Errorf("want off, low, medium or high, got %q", level)
	}
	return "Thinking is now " + level + ".", s.choose(s.newSetup(current.model, level, current.toolkit))
}

func (s *Session) toolkitCommand(_ context.Context, name string) (string, error) {
	current, known := s.setup.Load(), slices.Sorted(maps.Keys(s.options.Config.Toolkits))
	switch {
	case name == "" && len(known) == 0:
		return "All tools are offered. Toolkits are defined under toolkits: in config.yml.", nil
	case name == "":
		return "The toolkit is " + cmp.Or(current.toolkit, "all") + "." + choices(append(known, "all")), nil
	case slices.Contains(known, name):
		return "The toolkit is now " + name + ".", s.choose(s.newSetup(current.model, current.thinking, name))
	case name == "all":
		return "All tools are offered now.", s.choose(s.newSetup(current.model, current.thinking, ""))
	}
	return "", hint.With(fmt.Errorf("unknown toolkit %q", name), "choose from %s, or define it under toolkits: in config.yml", strings.Join(append(known, "all"), ", "))
}

func choices(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " Choose from " + strings.Join(names, ", ") + "."
}
