package main

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/yamlfile"
)

// sessionFlags are the flags of every command that runs a turn.
type sessionFlags struct {
	prompt, model, thinking, toolkit string
	set, allow, memory, mute         []string
	json                             bool
}

func declareSessionFlags(flags *pflag.FlagSet, setUsage, jsonUsage string) *sessionFlags {
	f := &sessionFlags{}
	flags.StringVarP(&f.prompt, "prompt", "p", "", "run one turn on `TEXT`, which may be a bundle's /command")
	flags.StringVar(&f.model, "model", "", "the model, as `HOST:MODEL` or script:FILE")
	flags.StringVar(&f.thinking, "thinking", "", "how hard the model thinks, as a `LEVEL`: off, low, medium or high")
	flags.StringVar(&f.toolkit, "toolkit", "", "offer and allow only the tools of the toolkit `NAME` in config.yml")
	flags.StringArrayVar(&f.set, "set", nil, setUsage)
	flags.StringArrayVar(&f.allow, "allow", nil, "let calls pass that the unprotected `RULE` would ask about (repeatable)")
	flags.StringSliceVar(&f.memory, "memory", nil, "put the memories `A,B` in the prompt whole (repeatable)")
	flags.StringSliceVar(&f.mute, "mute", nil, "hide the memories `A,B` (repeatable)")
	flags.BoolVar(&f.json, "json", false, jsonUsage)
	return f
}

func (f *sessionFlags) check() error {
	for _, names := range [][]string{f.memory, f.mute} {
		for i, name := range names {
			names[i] = strings.TrimSpace(name)
		}
		if names != nil && len(names) == 0 || slices.Contains(names, "") {
			return usagef("--memory and --mute want names, separated by commas")
		}
	}
	if f.thinking != "" && !slices.Contains(config.ThinkingLevels(), f.thinking) {
		return usagef("--thinking: want off, low, medium or high, got %q", f.thinking)
	}
	return nil
}

func (f *sessionFlags) checkToolkit(settings config.Config) error {
	switch _, known := settings.Toolkits[f.toolkit]; {
	case f.toolkit == "" || known:
		return nil
	case len(settings.Toolkits) == 0:
		return hint.With(usagef("unknown toolkit %q", f.toolkit), "define it in config.yml, as toolkits: {%s: [read]}", f.toolkit)
	}
	return hint.With(usagef("unknown toolkit %q", f.toolkit), "config.yml has %s", strings.Join(slices.Sorted(maps.Keys(settings.Toolkits)), ", "))
}

// A setting is one --set. Its bundle is "" if the key names none.
type setting struct {
	bundle, key string
	value       any
}

func parseSetting(text string) (setting, error) {
	name, value, _ := strings.Cut(text, "=")
	s := setting{key: strings.TrimSpace(name), value: yamlfile.Scalar(strings.TrimSpace(value))}
	owner, key, qualified := strings.Cut(s.key, ".")
	if qualified {
		s.bundle, s.key = owner, key
	}
	if s.key == "" || qualified && owner == "" || strings.TrimSpace(value) == "" {
		return s, hint.With(usagef("--set %q: want a key, = and a value", text), `for example --set cost-cap.cap=5; empty text is ""`)
	}
	return s, nil
}

// apply puts the setting into a copy of its bundle's settings.
func (s setting) apply(all map[string]config.Settings) {
	settings := config.Settings{}
	maps.Copy(settings, all[s.bundle])
	settings[s.key] = s.value
	all[s.bundle] = settings
}

// sessionSettings reads --set, which reaches only the keys that a manifest offers.
func sessionSettings(texts []string, active []bundle.Entry) (map[string]config.Settings, error) {
	all := map[string]config.Settings{}
	for _, text := range texts {
		s, err := parseSetting(text)
		if err != nil {
			return nil, err
		}
		index := slices.IndexFunc(active, func(entry bundle.Entry) bool { return entry.Name == s.bundle })
		switch {
		case s.bundle == "":
			return nil, usagef("--set %q: want BUNDLE.KEY=VALUE", text)
		case index < 0:
			return nil, hint.With(usagef("--set %q: no bundle named %s is installed", text, s.bundle), "chi bundle install adds one")
		case active[index].Bundle == nil: // the session reports why
		case !slices.Contains(active[index].Bundle.Manifest.SessionSettings, s.key):
			return nil, hint.With(usagef("--set %q: %s is not one of the bundle's session_settings %v", text, s.key, active[index].Bundle.Manifest.SessionSettings),
				"set it in config.yml, under bundles: {%s: {%s: …}}", s.bundle, s.key)
		}
		s.apply(all)
	}
	return all, nil
}

// checkAllowed refuses an --allow that would not do what it says.
func (w workspace) checkAllowed(allowed []string, active []bundle.Entry) error {
	if len(allowed) == 0 {
		return nil
	}
	var known []string
	for _, rule := range w.rules(active).Rules() {
		if !rule.Protected {
			known = append(known, rule.ID)
		} else if slices.Contains(allowed, rule.ID) {
			return hint.With(usagef("--allow %s: the rule is protected", rule.ID), "only you can allow it, by answering on a terminal")
		}
	}
	for _, id := range allowed {
		if !slices.Contains(known, id) {
			return hint.With(usagef("--allow %q: there is no such rule", id), "the nearest is %s", hint.Nearest(id, known))
		}
	}
	return nil
}

func (w workspace) errNoModel() error {
	return hint.With(errors.New("no model is named"),
		"pass --model HOST:MODEL, such as ollama:qwen3 or openai:gpt-5; or set CHI_MODEL; or run chi init, which puts model: in %s", w.dirs.ConfigFile())
}
