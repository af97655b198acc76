package anthropic

import (
	"encoding/json"
	"slices"

	"chi/engine/model"
)

// The types of the content blocks in an answer.
const (
	textBlock     = "text"
	callBlock     = "tool_use"
	thinkingBlock = "thinking"
	redactedBlock = "redacted_thinking"
)

const replayFormat = 1

// A replay is the stored form of what it takes to send an answer back as it
// came: its thoughts, and where they stood among the text and the calls.
type replay struct {
	Format int `json:"anthropic"`
	// Prefix is a digest of the tools, system prompt and messages that led to the answer.
	Prefix string `json:"prefix"`
	Parts  []part `json:"parts"`
}

// A part stands for one content block.
type part struct {
	Type      string `json:"type"`
	Thinking  string `json:"thinking,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`  // of a redacted block
	Bytes     int    `json:"bytes,omitempty"` // of the message's text
}

func (p part) isThought() bool { return p.Type == thinkingBlock || p.Type == redactedBlock }

// newReplay encodes parts, or returns nil if none is a thought that may go back.
func newReplay(prefix string, parts []part) json.RawMessage {
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.isThought() && p.Signature == "" && p.Data == "" })
	for len(parts) > 0 && parts[len(parts)-1].isThought() { // a message may not end in one
		parts = parts[:len(parts)-1]
	}
	if !slices.ContainsFunc(parts, part.isThought) {
		return nil
	}
	encoded, _ := json.Marshal(replay{Format: replayFormat, Prefix: prefix, Parts: parts}) // only strings and numbers
	return encoded
}

// replayOf returns message's replay, if it is of this API and accounts for the text and calls.
func replayOf(message *model.Message) (r replay, ok bool) {
	if len(message.Replay) == 0 || json.Unmarshal(message.Replay, &r) != nil || r.Format != replayFormat {
		return r, false
	}
	text, calls := len(message.Text), len(message.Calls)
	for _, part := range r.Parts {
		if part.Bytes < 0 || part.Bytes > text {
			return r, false
		}
		switch part.Type {
		case textBlock:
			text -= part.Bytes
		case callBlock:
			calls--
		}
	}
	return r, text == 0 && calls == 0
}

// plainParts lays out a message without its thoughts.
func plainParts(message *model.Message) []part {
	parts := append(make([]part, 0, 1+len(message.Calls)), part{Type: textBlock, Bytes: len(message.Text)})
	for range message.Calls {
		parts = append(parts, part{Type: callBlock})
	}
	return parts
}
