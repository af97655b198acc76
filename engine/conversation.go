package engine

import (
	"context"
	"errors"
	"slices"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/store"
)

// What one bundle may have waiting for the model.
const (
	maxSteers     = 32
	maxSteerBytes = 16 << 10
)

// A steer is a line that waits for the model's next step.
type steer struct{ bundle, text string }

// record appends entry to the log and, only then, to what the session holds in memory.
func (s *Session) record(entry store.Entry) error {
	entry.Time = s.options.Now().UTC()
	s.mu.Lock()
	err := s.journal.Append(entry)
	if err == nil && entry.Message != nil {
		s.messages = append(s.messages, *entry.Message)
	}
	if entry.Usage != nil { // spent, whether logged or not
		s.usage = s.usage.Plus(*entry.Usage)
	}
	s.mu.Unlock()
	if entry.Usage != nil {
		s.plugins.SyncState()
	}
	return err
}

// recordUser adds a user message. A bundle's words are framed, so that they never pass for the user's.
func (s *Session) recordUser(bundle, text string) error {
	entry := store.Entry{Origin: event.FromUser, Message: &model.Message{Role: model.User, Text: text}}
	if bundle != "" {
		entry.Origin, entry.Bundle = event.FromPlugin, bundle
		entry.Message.Text = plain.Frame("bundle-message", text, "from", bundle)
	}
	return s.record(entry)
}

// Messages returns the conversation so far. The caller must not change it.
func (s *Session) Messages() []model.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.messages)
}

// Usage returns what the session has consumed.
func (s *Session) Usage() model.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usage
}

// Steer leaves a bundle's line for the model to read before its next step, in this turn or a later one.
func (s *Session) Steer(bundle, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	waiting := 0
	for _, other := range s.steers {
		if other.bundle == bundle {
			waiting++
		}
	}
	if waiting >= maxSteers {
		return hint.With(errors.New("too many steers wait for the model"), "a bundle may leave %d between two steps", maxSteers)
	}
	s.steers = append(s.steers, steer{bundle, plain.Clip(text, maxSteerBytes)})
	return nil
}

func (s *Session) deliverSteers() error {
	s.mu.Lock()
	steers := s.steers
	s.steers = nil
	s.mu.Unlock()
	for _, steer := range steers {
		if err := s.recordUser(steer.bundle, steer.text); err != nil {
			return err
		}
	}
	return nil
}

// Consult gets a side answer for a bundle. It stays out of the conversation, and counts in the usage.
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
