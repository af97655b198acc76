package engine

import (
	"context"

	"chi/engine/model"
	"chi/engine/store"
)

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
