package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/store"
)

// maxForks is how many forks one bundle may make of one session.
const maxForks = 100

// Fork stores a new session that begins with messages, for a bundle or, if that
// is "", for the user. Calls at the end that have no result yet are left out.
func (s *Session) Fork(bundle, name string, messages []model.Message) (id string, err error) {
	lineage := store.Lineage{Kind: store.Fork, Parent: s.ID(), Bundle: bundle}
	if bundle != "" {
		lineage.Depth = s.lineage.Depth + 1
		if err := s.checkFork(lineage); err != nil {
			return "", err
		}
	}
	fork, err := Create(s.Dirs(), s.Project(), lineage, s.options.Now())
	if err != nil {
		return "", err
	}
	for _, entry := range s.forkEntries(bundle, name, completed(messages)) {
		entry.Time = s.options.Now().UTC()
		if err := fork.Log.Append(entry); err != nil {
			return "", errors.Join(err, fork.Log.Delete())
		}
	}
	return fork.Log.ID, cmp.Or(fork.Log.Close(), s.record(store.Entry{Child: fork.Log.ID}))
}

func (s *Session) checkFork(lineage store.Lineage) error {
	if limit := s.options.Config.Delegate.MaxDepth; lineage.Depth > limit {
		return hint.With(fmt.Errorf("this session is already %d away from the user's own", limit), "raise delegate.max_depth in config.yml")
	}
	siblings := slices.DeleteFunc(s.Children(), func(child store.Summary) bool { return child.Bundle != lineage.Bundle })
	if len(siblings) >= maxForks {
		return fmt.Errorf("the bundle has already made %d forks of this session", maxForks)
	}
	return nil
}

func (s *Session) forkEntries(bundle, name string, messages []model.Message) []store.Entry {
	if name == "" && len(messages) > 0 {
		name = "Fork of " + store.Summarise(s.Dirs().Sessions(), s.ID()).Title
	}
	entries := []store.Entry{{Settings: s.settingsOf(s.setup.Load())}}
	if name != "" {
		entries[0].Title = title(name)
	}
	authors := s.authors()
	for _, message := range messages {
		entry := store.Entry{Message: &message}
		if original, copied := authors[message.Text]; message.Role == model.User && copied {
			entry.Origin, entry.Bundle = original.Origin, original.Bundle
		} else if message.Role == model.User && bundle != "" {
			entry.Origin, entry.Bundle = event.FromPlugin, bundle
		}
		entries = append(entries, entry)
	}
	return append(entries, store.Entry{TurnEnd: event.OK})
}

// authors returns the log's user messages by their text, so that a copy can say who wrote it.
func (s *Session) authors() map[string]store.Entry {
	byText := map[string]store.Entry{}
	if history, err := store.Read(s.Dirs().Sessions(), s.ID()); err == nil {
		for _, entry := range history.Entries {
			if entry.Message != nil && entry.Message.Role == model.User {
				byText[entry.Message.Text] = entry
			}
		}
	}
	return byText
}

// completed drops a last step whose calls are still running.
func completed(messages []model.Message) []model.Message {
	results := 0
	for i, message := range slices.Backward(messages) {
		switch {
		case message.Role == model.Tool:
			results++
		case results < len(message.Calls):
			return messages[:i]
		default:
			return messages
		}
	}
	return messages
}

// Children returns the delegates and forks of this session that still exist, oldest first.
func (s *Session) Children() []store.Summary {
	s.conversation.mu.Lock()
	ids := slices.Clone(s.conversation.children)
	s.conversation.mu.Unlock()
	var children []store.Summary
	for _, id := range ids {
		if child := store.Summarise(s.Dirs().Sessions(), id); child.ID != "" {
			children = append(children, child)
		}
	}
	return children
}

// SendTo has a session, this one too, accept a bundle's message. If nobody has it open, a worker runs it.
func (s *Session) SendTo(ctx context.Context, id, bundle, text string) error {
	input := store.Input{ID: store.NewID(), Text: text, Origin: event.FromPlugin, Bundle: bundle}
	if id == s.ID() {
		return s.Send(input)
	}
	if s.options.Courier == nil {
		return errors.New("no other session can be run from a trial or a test")
	}
	client, err := s.options.Courier.Deliver(ctx, id, input)
	if err == nil {
		client.Close()
	}
	return err
}
