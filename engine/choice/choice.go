// Package choice holds what the user may change between two requests: the model,
// how hard it thinks, and the toolkit.
package choice

import (
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"chi/engine/config"
	"chi/engine/model"
	"chi/engine/model/connect"
	"chi/engine/store"
)

// A Choice holds for one request. Once a Chooser has it, it does not change.
type Choice struct {
	Model model.Model
	// Thinking is a level, or "" to leave it to the server.
	Thinking string
	// Toolkit names the toolkit in config.yml that holds the only tools allowed, or is "".
	Toolkit string

	patterns []string
	system   string
}

// System is the system prompt for the choice's model and tools.
func (c *Choice) System() string { return c.system }

// Allows reports whether the toolkit, if there is one, has the tool.
func (c *Choice) Allows(tool string) bool {
	return c.Toolkit == "" || slices.ContainsFunc(c.patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, tool) // config has checked the patterns
		return matches
	})
}

// Options connect a Chooser to its session.
type Options struct {
	Config config.Config
	// System returns the system prompt for a choice, and Briefing is the part of that which is logged.
	System   func(*Choice) string
	Briefing store.Briefing
	// Hosts turns a name into a model.
	Hosts connect.Options
	// Record logs a change before it holds, and Changed follows once it does. Neither may call Change.
	Record  func(store.Entry) error
	Changed func()
}

// A Chooser holds a session's Choice. It is safe for concurrent use.
type Chooser struct {
	options Options
	current atomic.Pointer[Choice]
	// changing makes each change start from the one before.
	changing sync.Mutex
}

// New returns a Chooser that holds first.
func New(first Choice, options Options) *Chooser {
	c := &Chooser{options: options}
	c.current.Store(c.complete(first))
	return c
}

func (c *Chooser) complete(choice Choice) *Choice {
	choice.patterns = c.options.Config.Toolkits[choice.Toolkit]
	choice.system = c.options.System(&choice)
	return &choice
}

// Current returns the choice for the next request.
func (c *Chooser) Current() *Choice { return c.current.Load() }

// Settings returns the current choice as the log keeps it.
func (c *Chooser) Settings() store.Settings { return c.settingsOf(c.Current()) }

func (c *Chooser) settingsOf(choice *Choice) store.Settings {
	name := choice.Model.Name
	return store.Settings{Model: name, Default: name == c.options.Config.Model, Thinking: choice.Thinking, Toolkit: choice.Toolkit, Briefing: c.options.Briefing}
}

// Change lets edit change a copy of the current choice, logs that, and has it hold from the next request.
func (c *Chooser) Change(edit func(*Choice)) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	next := *c.Current()
	edit(&next)
	if err := c.options.Record(store.Entry{Settings: new(c.settingsOf(&next))}); err != nil {
		return err
	}
	c.current.Store(c.complete(next))
	c.options.Changed()
	return nil
}
