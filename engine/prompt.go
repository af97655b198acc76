package engine

import (
	"chi/engine/event"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/store"
)

const maxTitleBytes = 100

// A prompt starts a turn.
type prompt struct {
	store.Input
	// marks name the news in a prompt that wakes the session.
	marks []string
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
