package main

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/completion"
	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/store"
)

// maxOfferedSessions keeps to the latest, which are those that anyone looks for.
const maxOfferedSessions = 50

// flagValues goes by the placeholder in a flag's help, so a new flag of a known kind needs nothing here.
func (p process) flagValues(flag *pflag.Flag) offer {
	if flag.Name == "toolkit" {
		return p.values("TOOLKIT")
	}
	placeholder, _ := pflag.UnquoteUsage(flag)
	return p.values(placeholder)
}

// operandValues tells apart the placeholders whose meaning depends on the command.
func (p process) operandValues(path, placeholder string) offer {
	switch {
	case placeholder == "ID" && strings.HasPrefix(path, "chi tasks"), placeholder == "FILE" && path == "chi bundle diff":
		return offer{}
	case placeholder == "NAME" && strings.HasPrefix(path, "chi bundle") && path != "chi bundle new":
		return p.values("BUNDLE")
	}
	return p.values(placeholder)
}

func (p process) values(placeholder string) offer {
	switch placeholder {
	case "FILE", "FILE|DIR":
		return offer{paths: "files"}
	case "DIR", "PATH":
		return offer{paths: "folders"}
	case "LEVEL":
		return offerOf(config.ThinkingLevels()...)
	case "SCOPE":
		return offerOf(string(bundle.System), string(bundle.Project))
	case "API":
		return offerOf(config.OpenAI, config.Anthropic)
	case "SHELL":
		return offerOf(completion.Shells()...)
	}
	// A complaint would land in the middle of the line being typed.
	p.stderr = io.Discard
	w, err := p.open()
	if err != nil {
		return offer{}
	}
	return w.storedValues(placeholder)
}

// storedValues reads only local files, and offers what it could read.
func (w workspace) storedValues(placeholder string) offer {
	switch placeholder {
	case "ID":
		return w.sessionIDs()
	case "HOST":
		return offerOf(slices.Sorted(maps.Keys(w.config.Hosts))...)
	case "HOST:MODEL":
		return w.modelNames()
	case "TOOLKIT":
		return offerOf(slices.Sorted(maps.Keys(w.config.Toolkits))...)
	case "RULE":
		return w.ruleIDs()
	case "BUNDLE":
		return offer{words: w.bundleNames()}
	case "SOURCE|NAME":
		return offer{words: w.bundleNames(), paths: "files"}
	case "SOURCE":
		return offer{words: offerOf(w.registry().ShippedNames()...).words, paths: "files"}
	}
	return offer{}
}

func offerOf(words ...string) (o offer) {
	for _, word := range words {
		o.words = append(o.words, candidate{word: word})
	}
	return o
}

func (w workspace) sessionIDs() (o offer) {
	sessions, _ := store.List(w.dirs.Sessions())
	project := w.project.Key()
	for _, s := range sessions {
		if s.Project == project && !s.Scratch && (s.Title != "" || s.Live) && len(o.words) < maxOfferedSessions {
			o.words = append(o.words, candidate{s.ID, s.Title})
		}
	}
	return o
}

func (w workspace) modelNames() offer {
	names := []string{w.config.Model}
	for name, host := range w.config.Hosts {
		for model := range host.Models {
			names = append(names, name+":"+model)
		}
	}
	slices.Sort(names)
	return offerOf(slices.Compact(names)...)
}

func (w workspace) ruleIDs() (o offer) {
	active, _ := w.registry().Active()
	for _, rule := range w.rules(active).Rules() {
		if !rule.Protected {
			o.words = append(o.words, candidate{word: rule.ID})
		}
	}
	return o
}

func (w workspace) bundleNames() (names []candidate) {
	statuses, _ := w.registry().List()
	for _, status := range statuses {
		if status.Active {
			names = append(names, candidate{status.Name, status.Description})
		}
	}
	return names
}
