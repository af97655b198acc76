package engine

import (
	"slices"
	"sync"
	"sync/atomic"

	"chi/engine/model"
	"chi/engine/store"
)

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

// Messages returns the conversation as the model sees it. The caller must not change it.
func (s *Session) Messages() []model.Message {
	messages, _ := s.conversation.current()
	return messages
}
