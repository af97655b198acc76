package source

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"chi/engine/plain"
)

// Condition says on one clean line how fresh the source is, and what is wrong with it.
func (s Source) Condition(now time.Time) string {
	words := []string{"no text yet"}
	if !s.FetchedAt.IsZero() {
		words[0] = fmt.Sprintf("%s, fetched %s ago", lineCount(s.Snapshot.Lines), max(now.Sub(s.FetchedAt), 0).Round(time.Second))
	}
	if s.Shadowed {
		words = append(words, "shadowed")
	}
	if s.Muted {
		words = append(words, "muted")
	}
	if s.Error != "" {
		words = append(words, "error: "+plain.Line(s.Error, 300))
	}
	return strings.Join(words, ", ")
}

// Origin says on one clean line where the text comes from.
func (s Source) Origin() string { return plain.Line(cmp.Or(s.URL, s.Cmd, "push"), 60) }

// A Description is a source as the command line prints it in JSON.
type Description struct {
	Name         string     `json:"name"`
	Scope        Scope      `json:"scope"`
	Kind         string     `json:"kind"`
	Cmd          string     `json:"cmd"`
	URL          string     `json:"url"`
	Provider     string     `json:"provider"`
	EverySeconds int        `json:"every_seconds"`
	Why          string     `json:"why"`
	Hint         string     `json:"hint"`
	Summary      string     `json:"summary"`
	Lines        int        `json:"lines"`
	AddedBy      string     `json:"added_by"`
	AddedAt      time.Time  `json:"added_at"`
	FetchedAt    *time.Time `json:"fetched_at"`
	Error        string     `json:"error"`
	Muted        bool       `json:"muted"`
	Shadowed     bool       `json:"shadowed"`
}

// Describe returns the source's Description.
func (s Source) Describe() Description {
	listed := Description{
		Name: s.Name, Scope: s.Scope(), Kind: "cmd", Cmd: s.Cmd, URL: s.URL, Provider: s.Provider, EverySeconds: s.EverySeconds,
		Why: s.Why, Hint: s.CurrentHint(), Summary: s.Snapshot.Summary, Lines: s.Snapshot.Lines,
		AddedBy: s.AddedBy, AddedAt: s.AddedAt, Error: s.Error, Muted: s.Muted, Shadowed: s.Shadowed,
	}
	if s.Push {
		listed.Kind = "push"
	} else if s.URL != "" {
		listed.Kind = "url"
	}
	if !s.FetchedAt.IsZero() {
		listed.FetchedAt = &s.FetchedAt
	}
	return listed
}
