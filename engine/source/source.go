// Package source is attached context: outside text, such as a pull request or
// a notes file, of which chi keeps a fresh snapshot.
//
// A Store holds one scope's sources on disk, for any number of processes. A
// Fetcher refreshes them. A Watcher polls them for a live session, and tells
// its model what changed.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
)

// MaxBytes is the most that one refresh or push may give.
const MaxBytes = 1 << 20

const (
	defaultEverySeconds = 300
	leastEverySeconds   = 30
	mostEverySeconds    = 365 * 24 * 60 * 60

	maxNameBytes    = 40
	maxLineBytes    = 300 // of why, hint and a summary
	maxErrorBytes   = 600
	maxURLBytes     = 8 << 10
	maxCommandBytes = 16 << 10

	nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-"
)

// A Scope says who shares a source.
type Scope string

// The scopes.
const (
	Session Scope = "session"
	Project Scope = "project"
)

// A Spec describes a source to add. It has one of Cmd, URL and Push.
type Spec struct {
	Name string `json:"name"`
	Cmd  string `json:"cmd,omitempty"`
	Push bool   `json:"push,omitempty"`
	// URL and Provider, the bundle that reads it, come from MatchURL.
	URL      string `json:"url,omitempty"`
	Provider string `json:"provider,omitempty"`
	// Dir is where a command runs, for as long as that folder exists.
	Dir string `json:"dir,omitempty"`
	// EverySeconds is the pause between refreshes. 0 means 300.
	EverySeconds int    `json:"every_seconds,omitempty"`
	Why          string `json:"why,omitempty"`
	Hint         string `json:"hint,omitempty"`
	// AddedBy is for people to read. It defaults to "user", or to "bundle NAME".
	AddedBy string `json:"added_by"`
	// Bundle is the bundle that attached the source, if one did.
	Bundle string `json:"bundle,omitempty"`
}

// RunsBundle reports whether a refresh runs something that a bundle wrote.
func (s Spec) RunsBundle() bool { return s.Provider != "" || s.Bundle != "" }

// A Source is a Spec and what has come of it, at the moment it was listed.
type Source struct {
	Spec
	// ID tells the source from earlier and later ones of its name.
	ID      string    `json:"id"`
	AddedAt time.Time `json:"added_at"`
	// Checks counts refreshes and pushes, failed ones too. The last was at CheckedAt.
	Checks    int       `json:"checks"`
	CheckedAt time.Time `json:"checked_at,omitzero"`
	// Error says why the last refresh failed, and Remedy what to do about it.
	Error  string `json:"error,omitempty"`
	Remedy string `json:"remedy,omitempty"`
	// FetchedAt is when a refresh or a push last succeeded.
	FetchedAt time.Time `json:"fetched_at,omitzero"`
	Snapshot  Snapshot  `json:"snapshot,omitzero"`

	// A View sets these, since they hold for one session.
	Muted    bool `json:"-"`
	Shadowed bool `json:"-"`

	store Store
}

// A Snapshot describes a source's last good text.
type Snapshot struct {
	// Revision counts the changes of the text. It is 0 while there is none.
	Revision int    `json:"revision"`
	Digest   string `json:"digest"`
	Lines    int    `json:"lines"`
	Summary  string `json:"summary,omitempty"`
	Hint     string `json:"hint,omitempty"`
	// WakeRevision is the last revision that asked to wake the session.
	WakeRevision int `json:"wake_revision,omitempty"`
}

// Scope is that of the source's Store.
func (s Source) Scope() Scope { return s.store.scope }

// CurrentHint is the hint that came with the text, or else the source's own.
func (s Source) CurrentHint() string { return cmp.Or(s.Snapshot.Hint, s.Hint) }

// Err returns the failure of the last refresh, or nil.
func (s Source) Err() error {
	if s.Error == "" {
		return nil
	}
	return hint.With(fmt.Errorf("context %s: %s", s.Name, s.Error), "%s", s.Remedy)
}

// awaitsFirstRefresh reports whether the source is polled, and has no outcome yet.
func (s Source) awaitsFirstRefresh() bool { return !s.Push && s.Checks == 0 }

func (s Source) every() time.Duration {
	return time.Duration(min(max(s.EverySeconds, leastEverySeconds), mostEverySeconds)) * time.Second
}

// Check reports what Add would find wrong with the spec itself.
func (s Spec) Check() error {
	_, err := s.checked()
	return err
}

// checked returns the Spec as it is stored, or what is wrong with it.
func (s Spec) checked() (Spec, error) {
	if !isName(s.Name) {
		return s, hint.With(fmt.Errorf("%q is not a valid name for a source", plain.Clip(s.Name, 80)),
			"use up to %d of a-z, 0-9 and -", maxNameBytes)
	}
	if err := cmp.Or(s.checkOrigin(), s.checkInterval()); err != nil {
		return s, fmt.Errorf("context %s: %w", s.Name, err)
	}
	if !s.Push {
		s.EverySeconds = cmp.Or(s.EverySeconds, defaultEverySeconds)
	}
	if s.Bundle != "" {
		s.AddedBy = cmp.Or(s.AddedBy, "bundle "+s.Bundle)
	}
	s.AddedBy = plain.Line(cmp.Or(s.AddedBy, "user"), maxLineBytes)
	s.Why, s.Hint = plain.Line(s.Why, maxLineBytes), plain.Line(s.Hint, maxLineBytes)
	return s, nil
}

func (s Spec) checkOrigin() error {
	switch {
	case s.Push && s.Cmd == "" && s.URL == "":
		return nil
	case s.Push, (strings.TrimSpace(s.Cmd) == "") == (s.URL == ""):
		return errors.New("want exactly one of a command, a URL and pushed text")
	case s.URL != "":
		return checkURL(s.URL)
	case len(s.Cmd) > maxCommandBytes:
		return hint.With(fmt.Errorf("the command is longer than %s", disk.Size(maxCommandBytes)), "put it in a script, and run that")
	case strings.Contains(s.Cmd, "\x00") || !utf8.ValidString(s.Cmd):
		return hint.With(errors.New("the command is not UTF-8 text"), "put it in a script, and run that")
	}
	return nil
}

func (s Spec) checkInterval() error {
	switch {
	case s.EverySeconds == 0:
		return nil
	case s.Push:
		return hint.With(errors.New("pushed text is never polled"), "leave the interval out")
	case s.EverySeconds < leastEverySeconds:
		return hint.With(fmt.Errorf("an interval of %d s is too short", s.EverySeconds), "use %d or more, or push the text when it changes", leastEverySeconds)
	}
	return nil
}

// checkURL leaves the syntax to providers, and refuses only what no program could safely be given.
func checkURL(url string) error {
	switch {
	case len(url) > maxURLBytes:
		return fmt.Errorf("the URL is longer than %s", disk.Size(maxURLBytes))
	case url == "" || url[0] == '-':
		return hint.With(fmt.Errorf("%q is not a URL", plain.Clip(url, 80)), "give the whole address, as in https://example.com/page")
	case strings.ContainsFunc(url, unicode.IsControl) || !utf8.ValidString(url):
		return hint.With(fmt.Errorf("the URL %q holds a character that is not text", plain.Clip(url, 80)), "percent-encode it")
	}
	return nil
}

func isName(name string) bool {
	return name != "" && len(name) <= maxNameBytes && strings.Trim(name, nameCharacters) == ""
}
