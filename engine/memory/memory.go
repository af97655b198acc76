// Package memory gives a session its memories: the user's Markdown notes, chi's
// own guides and Agent Skills, as an index in the prompt and two tools.
package memory

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/private"
)

const (
	maxPreloadBytes = 256 << 10
	maxWarnings     = 10
)

// ErrUnknown is matched by the error for a name that cannot be preloaded or
// muted, because no memory has it or because it is asked to be both.
var ErrUnknown = errors.New("unknown memory")

// A nameError is an ErrUnknown in words of its own.
type nameError struct{ error }

func (nameError) Unwrap() error { return ErrUnknown }

// Options say where a session's memories are, and what it does with them.
type Options struct {
	Dirs    config.Dirs
	Project config.Project
	// Bundles are the active bundles, whose manifests may describe their memories.
	Bundles []bundle.Entry
	// Private holds what a project's links may not lead to.
	Private *private.Files
	// Types is the text of chi.d.ts, which is offered as the memory chi-api.
	Types string
	// Preload and Mute hold one name an item.
	Preload, Mute []string
	// Now dates what goes to the trash; nil means time.Now.
	Now func() time.Time
}

// A Library is one session's memories. Its prompt is fixed by Open, while its
// tools see the files as they are. It is safe for concurrent use.
type Library struct {
	options   Options
	muted     map[string]bool // by key
	index     string
	preloaded []loaded
	warnings  []string
}

// Open reads the index and the preloaded memories. It writes nothing.
func Open(options Options) (*Library, error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	l := &Library{options: options, muted: map[string]bool{}}
	c := l.scan()
	for _, name := range options.Mute {
		e, err := c.find(name)
		if err != nil {
			return nil, fmt.Errorf("cannot mute: %w", err)
		}
		l.muted[e.key] = true
	}
	for _, name := range options.Preload {
		if err := l.preload(c, name); err != nil {
			return nil, fmt.Errorf("cannot preload: %w", err)
		}
	}
	c.hide(l.muted)
	for _, memory := range l.preloaded {
		delete(c.memories, memory.key)
	}
	l.index = c.index()
	l.warnings = summarize(c.problems)
	return l, nil
}

func (l *Library) preload(c *catalog, name string) error {
	e, err := c.find(name)
	switch {
	case err != nil:
		return err
	case l.muted[e.key]:
		return hint.With(nameError{fmt.Errorf("%q is muted too", e.name)}, "name it in --memory or in --mute, not in both")
	case slices.ContainsFunc(l.preloaded, func(memory loaded) bool { return memory.key == e.key }):
		return nil
	}
	// Every overlay is read now, since the session may change its model.
	memory, err := e.load(func(string) bool { return true })
	if err != nil {
		return err
	}
	l.preloaded = append(l.preloaded, memory)
	size := 0
	for _, memory := range l.preloaded {
		size += memory.size()
	}
	if size > maxPreloadBytes {
		return hint.With(fmt.Errorf("with %q, the memories are past the limit of %s", e.name, disk.Size(maxPreloadBytes)),
			"leave it out of --memory: the model can still read it")
	}
	return nil
}

// Warnings tells, a line each, what Open left out and why.
func (l *Library) Warnings() []string { return l.warnings }

// Prompt returns the system prompt's part: the index, then the preloaded
// memories. Under one model it never changes. It is "" if all is muted.
func (l *Library) Prompt(modelKey string) string {
	if l.index == "" {
		return l.Preloaded(modelKey)
	}
	index := "If a note below bears on the task, get it with memory_read and follow it.\n" + plain.Frame("memories", l.index)
	return strings.TrimSpace(index + "\n\n" + l.Preloaded(modelKey))
}

// Preloaded is Prompt without the index, for a model that cannot call memory_read.
func (l *Library) Preloaded(modelKey string) string {
	var parts []string
	for _, memory := range l.preloaded {
		parts = append(parts, plain.Frame("memory", memory.under(modelKey), "name", memory.name))
	}
	return strings.Join(parts, "\n\n")
}

func summarize(problems []error) []string {
	var lines []string
	for _, problem := range problems[:min(len(problems), maxWarnings)] {
		line := "left out of the memories: " + problem.Error()
		if remedy := hint.Of(problem); remedy != "" {
			line += " (" + remedy + ")"
		}
		lines = append(lines, plain.Line(line, 1024))
	}
	if more := len(problems) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("left out of the memories: %d more files", more))
	}
	return lines
}
