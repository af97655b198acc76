// Package conversation is what a session's log comes to: its messages, usage,
// title and children, kept up as entries are appended.
package conversation

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"chi/engine/command"
	"chi/engine/hook"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/store"
)

const maxTitleBytes = 100

// Options connect a Conversation to its session. The functions are called with no lock held.
type Options struct {
	Now func() time.Time
	// Told gets the marks of each entry that was logged with some. See package news.
	Told func(marks []string)
	// Spent gets each addition to the usage. costChanged is true if what ctx.cost reads has changed.
	Spent func(added model.Usage, costChanged bool)
	Warn  func(error)
}

// A Conversation is the one writer of a session's log. It is safe for concurrent use.
type Conversation struct {
	options Options
	log     *store.Log
	header  store.Header
	reason  hook.Reason

	mu       sync.Mutex
	current  store.Conversation
	usage    model.Usage
	titled   bool
	children []string
	calls    int
	// measured is the server's count of tokens when there were measuredAt messages.
	measured, measuredAt int
}

// ID names the session.
func (c *Conversation) ID() string { return c.log.ID }

// Dir is the session's folder.
func (c *Conversation) Dir() string { return c.log.Dir }

// Lineage says where the session came from.
func (c *Conversation) Lineage() store.Lineage { return c.header.Lineage }

// StartReason says whether the session is new, resumed or a fresh fork.
func (c *Conversation) StartReason() hook.Reason { return c.reason }

// Messages returns the conversation as the model sees it. The caller must not change it.
func (c *Conversation) Messages() []model.Message { return c.Request().Messages }

// Request returns the conversation's part of the next request. It comes from the
// log alone, so that each request begins with the one before.
func (c *Conversation) Request() model.Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return model.Request{Messages: slices.Clip(c.current.Messages), UsedIDs: slices.Clip(c.current.Compacted)}
}

// MeasuredTokens is the server's last count of the conversation, with a guess for what has come since.
func (c *Conversation) MeasuredTokens() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.measured + model.Request{Messages: c.current.Messages[c.measuredAt:]}.EstimateTokens()
}

// Usage returns what the session has consumed, its delegates included.
func (c *Conversation) Usage() model.Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.usage
}

// CountCall returns the number of a new tool call, counted from 1 over the whole session.
func (c *Conversation) CountCall() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls++
	return c.calls
}

// Record appends entry to the log and, only then, to what is held in memory.
// It gives the entry's message an ID, in place, if that has none.
func (c *Conversation) Record(entry store.Entry) error {
	entry.Time = c.options.Now().UTC()
	if entry.Message != nil && entry.Message.ID == "" {
		entry.Message.ID = store.NewID()
	}
	c.mu.Lock()
	err := c.log.Append(entry)
	if err == nil {
		c.current.Apply(entry)
		c.note(entry)
	}
	// What ctx.cost reads changes with a price, or with the first request that has none.
	costChanged := entry.Usage != nil && (entry.Usage.Cost != nil || c.usage == model.Usage{})
	if entry.Usage != nil { // spent, whether logged or not
		c.usage = c.usage.Plus(*entry.Usage)
	}
	c.mu.Unlock()

	if err == nil && len(entry.Marks) > 0 {
		c.options.Told(entry.Marks)
	}
	if entry.Usage != nil {
		c.options.Spent(*entry.Usage, costChanged)
	}
	return err
}

// note keeps up with all of an entry but its message, which has been applied.
func (c *Conversation) note(entry store.Entry) {
	switch {
	case entry.Child != "":
		c.children = append(c.children, entry.Child)
	case entry.Compaction != nil:
		c.measured, c.measuredAt = 0, 0
	case entry.Message != nil && entry.Usage != nil:
		c.measured, c.measuredAt = entry.Usage.Prompt+entry.Usage.Completion, len(c.current.Messages)
	}
}

// Queued logs an input that waits for the session.
func (c *Conversation) Queued(input store.Input) error {
	if command.IsPrompt(input) {
		if err := c.SetFirstTitle(input.Text); err != nil {
			return err
		}
	}
	return c.Record(store.Entry{Queued: &input})
}

// Took logs that the input with that ID no longer waits.
func (c *Conversation) Took(id string) error { return c.Record(store.Entry{Took: id}) }

// SetFirstTitle names the session after text, unless it has a title.
func (c *Conversation) SetFirstTitle(text string) error {
	c.mu.Lock()
	titled := c.titled
	c.titled = true
	c.mu.Unlock()
	if titled {
		return nil
	}
	return c.Record(store.Entry{Title: title(text)})
}

func title(text string) string {
	if line := plain.Line(plain.Head(text, 10*maxTitleBytes), maxTitleBytes); line != "" {
		return line
	}
	return "(untitled)"
}

// Consult gets a side answer from m, for a bundle or, if that is "", for chi.
// It stays out of the conversation, and counts in the usage.
func (c *Conversation) Consult(ctx context.Context, m model.Model, bundle string, request model.Request) (model.Reply, error) {
	reply, err := m.Generate(ctx, request, func(progress model.Progress) {
		if progress.Warning != "" {
			c.options.Warn(errors.New(progress.Warning))
		}
	})
	if err != nil {
		return model.Reply{}, err
	}
	return reply, c.Record(store.Entry{Usage: &reply.Usage, Bundle: bundle})
}

// Sync makes all that was recorded survive a power cut.
func (c *Conversation) Sync() error { return c.log.Sync() }

// Close lets another process take the session over, or deletes it if it is a scratch one.
func (c *Conversation) Close() error {
	if c.header.Scratch {
		return c.log.Delete()
	}
	return c.log.Close()
}
