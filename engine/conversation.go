package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"chi/engine/event"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/store"
)

const maxTitleBytes = 100

// conversation is what the log comes to, kept up as entries are appended.
type conversation struct {
	// calls counts the session's tool calls, for their events.
	calls atomic.Int64
	// compactAgainAt is the length in tokens below which a compaction that failed is not tried again.
	compactAgainAt atomic.Int64

	mu sync.Mutex
	store.Conversation
	usage    model.Usage
	titled   bool
	children []string
	// measured is the server's count of tokens when there were measuredAt messages.
	measured, measuredAt int
}

// current returns the messages, and the IDs of the calls that were compacted out of them.
func (c *conversation) current() ([]model.Message, []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.Messages), slices.Clip(c.Compacted)
}

// note keeps up with all of an entry but its message, which has been applied.
func (c *conversation) note(entry store.Entry) {
	switch {
	case entry.Child != "":
		c.children = append(c.children, entry.Child)
	case entry.Compaction != nil:
		c.measured, c.measuredAt = 0, 0
		c.compactAgainAt.Store(0)
	case entry.Message != nil && entry.Usage != nil:
		c.measured, c.measuredAt = entry.Usage.Prompt+entry.Usage.Completion, len(c.Messages)
	}
}

// promptTokens is about how long the next request will be.
func (s *Session) promptTokens(current *setup) int {
	guess := s.nextRequest(current).EstimateTokens()
	c := &s.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	// A server that cuts a prompt silently counts too few.
	return max(guess, c.measured+estimate(c.Messages[c.measuredAt:]))
}

// record appends entry to the log and, only then, to what the session holds in memory.
func (s *Session) record(entry store.Entry) error {
	entry.Time = s.options.Now().UTC()
	c := &s.conversation
	c.mu.Lock()
	err := s.journal.Append(entry)
	if err == nil {
		c.Apply(entry)
		c.note(entry)
	}
	// What ctx.cost reads changes with a price, or with the first request that has none.
	costMoves := entry.Usage != nil && (entry.Usage.Cost != nil || c.usage == model.Usage{})
	if entry.Usage != nil { // spent, whether logged or not
		c.usage = c.usage.Plus(*entry.Usage)
	}
	c.mu.Unlock()

	if err == nil && len(entry.Marks) > 0 {
		s.told(entry.Marks)
	}
	if entry.Usage != nil {
		if parent := s.options.parent; parent != nil {
			_ = parent.record(store.Entry{Usage: entry.Usage}) // its own next entry will fail too
		}
		if costMoves {
			s.plugins.SyncState()
		}
		s.emitState()
	}
	return err
}

// entitle names the session after text, unless it has a name.
func (s *Session) entitle(text string) error {
	c := &s.conversation
	c.mu.Lock()
	titled := c.titled
	c.titled = true
	c.mu.Unlock()
	if titled {
		return nil
	}
	return s.record(store.Entry{Title: title(text)})
}

func title(text string) string {
	if line := plain.Line(plain.Head(text, 10*maxTitleBytes), maxTitleBytes); line != "" {
		return line
	}
	return "(untitled)"
}

// framed is the prompt as the model reads it. A bundle's words never pass for the user's.
func (p prompt) framed() string {
	if p.Origin == event.FromPlugin {
		return plain.Frame("bundle-message", p.Text, "from", p.Bundle)
	}
	return p.Text
}

// recordPrompt adds a user message.
func (s *Session) recordPrompt(p prompt) error {
	message := &model.Message{Role: model.User, Text: p.framed()}
	if p.Origin != event.FromPlugin && !p.Literal {
		message.Images = s.mentionedImages(p.Text)
	}
	if err := s.entitle(p.Text); err != nil {
		return err
	}
	return s.record(store.Entry{Message: message, Origin: p.Origin, Bundle: p.Bundle, Took: p.ID, Marks: p.marks})
}

// Messages returns the conversation as the model sees it. The caller must not change it.
func (s *Session) Messages() []model.Message {
	messages, _ := s.conversation.current()
	return messages
}

// Usage returns what the session has consumed, its delegates included.
func (s *Session) Usage() model.Usage {
	s.conversation.mu.Lock()
	defer s.conversation.mu.Unlock()
	return s.conversation.usage
}

// Spent is the Usage that a cap must hold: for a delegate, that of the user's own session.
func (s *Session) Spent() model.Usage {
	if s.options.parent != nil {
		return s.options.parent.Spent()
	}
	return s.Usage()
}

// Consult gets a side answer, for a bundle or for chi. It stays out of the conversation, and counts in the usage.
func (s *Session) Consult(ctx context.Context, bundle string, request model.Request) (string, error) {
	reply, err := s.Model().Generate(ctx, request, func(progress model.Progress) {
		if progress.Warning != "" {
			s.warn(progress.Warning)
		}
	})
	if err != nil {
		return "", err
	}
	return reply.Message.Text, s.record(store.Entry{Usage: &reply.Usage, Bundle: bundle})
}
