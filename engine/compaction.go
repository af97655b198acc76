package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"chi/engine/compact"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/store"
)

// Shares of the model's window, in percent.
const (
	compactAt    = 80 // when a request would be this long
	keepAtMost   = 20 // of the latest messages, word for word
	worthAtLeast = 10 // less than this to summarise would not make room
	summariseIn  = 50 // parts of this length
)

// assumedWindow stands in for one that is unknown.
const assumedWindow = 128_000

var errNothingToCompact = errors.New("there is nothing to compact")

// A compaction says why the conversation is being compacted.
type compaction struct {
	// overflowed is true if the server found the conversation too long, and requested if the user asked.
	overflowed, requested bool
	focus                 string
}

func (s *Session) compactCommand(ctx context.Context, focus string) (string, error) {
	err := s.compact(ctx, s.setup.Load(), compaction{requested: true, focus: focus})
	if errors.Is(err, errNothingToCompact) {
		return "There is nothing to compact yet.", nil
	}
	return "Compacted.", cmp.Or(err, s.journal.Sync())
}

// compactIfNear only warns of a failure, since the request may still fit. It
// tries again once the conversation has grown, and not at every step.
func (s *Session) compactIfNear(ctx context.Context, current *setup) {
	window := current.model.Window
	if window == 0 {
		return
	}
	tokens := s.promptTokens(current)
	if tokens < max(window*compactAt/100, int(s.conversation.compactAgainAt.Load())) {
		return
	}
	if err := s.compact(ctx, current, compaction{}); err != nil && ctx.Err() == nil && !errors.Is(err, errNothingToCompact) {
		s.conversation.compactAgainAt.Store(int64(tokens + window*worthAtLeast/100))
		s.warn("the conversation is near the model's window, and compacting it failed: " + hint.Text(err))
	}
}

func estimate(messages []model.Message) int {
	return model.Request{Messages: messages}.EstimateTokens()
}

// compact puts a summary in the place of the older messages. The log keeps them all.
func (s *Session) compact(ctx context.Context, current *setup, why compaction) error {
	messages, before := s.Messages(), s.promptTokens(current)
	window := cmp.Or(current.model.Window, assumedWindow)
	if why.overflowed { // whatever was stated, it is less than this
		window = min(window, before)
	}
	// A prompt is never cut before the model has read it. If it alone is too long, no summary helps.
	unread := s.unreadFrom(messages)
	if stated := current.model.Window; stated > 0 && estimate(messages[unread:]) > stated {
		return errNothingToCompact
	}
	split := min(compact.Split(messages, min(window, estimate(messages))*keepAtMost/100), unread)
	fresh := messages[:split]
	if split > 0 && isSummary(messages[0]) { // another as long would take its place
		fresh = fresh[1:]
	}
	worthwhile := len(fresh) > 0 && (why.requested || estimate(fresh) >= window*worthAtLeast/100)
	if !worthwhile && (!why.overflowed || split == 0) {
		return errNothingToCompact
	}

	s.emit(event.Activity{ID: "compaction", Text: "compacting"})
	defer s.emit(event.Activity{ID: "compaction"})
	summary, err := compact.Summariser{
		Ask:    func(ctx context.Context, request model.Request) (string, error) { return s.Consult(ctx, "", request) },
		Tokens: window * summariseIn / 100, Focus: why.focus,
	}.Summarise(ctx, messages[:split])
	if err != nil {
		return err
	}
	message := model.Message{Role: model.User, Text: s.restate(summary, split, window*keepAtMost/100)}
	if err := s.record(store.Entry{Message: &message, Compaction: &store.Compaction{Kept: len(messages) - split}}); err != nil {
		return err
	}
	s.emit(event.Compacted{Messages: split, TokensBefore: before, TokensAfter: s.promptTokens(current)})
	s.emitState()
	return nil
}

// unreadFrom returns the index of the running turn's prompt if the model has yet to answer it, or else len(messages).
func (s *Session) unreadFrom(messages []model.Message) int {
	t := s.inbox.turn.Load()
	for i := len(messages) - 1; t != nil && i >= 0 && messages[i].Role == model.User; i-- {
		if t.isPrompt(messages[i]) {
			return i
		}
	}
	return len(messages)
}

func (t *turn) isPrompt(message model.Message) bool {
	return message.Role == model.User && message.Text == t.prompt.framed()
}

const summaryTag = "summary-of-earlier-conversation"

func isSummary(message model.Message) bool { return strings.HasPrefix(message.Text, "<"+summaryTag) }

// restate adds to a summary what must not depend on it: the running turn's
// prompt, if that was summarised, and what is still live.
func (s *Session) restate(summary string, split, maxTokens int) string {
	parts := []string{plain.Frame(summaryTag, summary)}
	if t := s.inbox.turn.Load(); t != nil && !slices.ContainsFunc(s.Messages()[split:], t.isPrompt) {
		parts = append(parts, plain.Frame("current-request", plain.Clip(t.prompt.Text, 4*maxTokens), "from", string(t.prompt.Origin)))
	}
	for _, f := range s.feeds {
		if standing := f.Standing(); standing != "" {
			parts = append(parts, standing)
		}
	}
	return strings.Join(parts, "\n\n")
}
