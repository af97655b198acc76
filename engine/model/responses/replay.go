package responses

import (
	"encoding/json"
	"slices"

	"chi/engine/model"
)

// The types of the items in an answer.
const (
	reasoningItem = "reasoning"
	messageItem   = "message"
	callItem      = "function_call"
)

const replayFormat = 1

// A replay is the stored form of what it takes to send an answer back as it came.
type replay struct {
	Format int    `json:"responses"`
	Items  []slot `json:"items"`
}

// A slot stands for one item. Text and calls are kept in the message itself.
type slot struct {
	Type string `json:"type"`
	// ID is "" if the item cannot go back as the server's own.
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Bytes is how much of the message's text is the item's, after Lead bytes that chi put before it.
	Bytes int `json:"bytes,omitempty"`
	Lead  int `json:"lead,omitempty"`
	// Reasoning is the whole item in JSON. As a string, no trip through the log respells it.
	Reasoning string `json:"reasoning,omitempty"`
}

// newReplay encodes slots, or returns nil if there are none.
func newReplay(slots []slot) json.RawMessage {
	for len(slots) > 0 && slots[len(slots)-1].Type == reasoningItem { // the server refuses reasoning that led to nothing
		slots = slots[:len(slots)-1]
	}
	if len(slots) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(replay{Format: replayFormat, Items: slots}) // only strings and numbers
	return encoded
}

// layoutOf returns the items of a message, and whether they are those that the
// server sent, with all their reasoning. own says that the same model will read them.
func layoutOf(message *model.Message, own bool) (slots []slot, whole bool) {
	var stored replay
	if own && len(message.Replay) > 0 && json.Unmarshal(message.Replay, &stored) == nil && stored.accountsFor(message) {
		return stored.Items, !slices.ContainsFunc(stored.Items, func(s slot) bool { return s.Type == reasoningItem && s.Reasoning == "" })
	}
	if message.Text != "" {
		slots = append(slots, slot{Type: messageItem, Bytes: len(message.Text)})
	}
	for range message.Calls {
		slots = append(slots, slot{Type: callItem})
	}
	return slots, false
}

func (r replay) accountsFor(message *model.Message) bool {
	text, calls := len(message.Text), len(message.Calls)
	for _, item := range r.Items {
		switch {
		case min(item.Lead, item.Bytes) < 0 || item.Bytes > text-item.Lead:
			return false
		case item.Type == messageItem:
			text -= item.Lead + item.Bytes
		case item.Type == callItem:
			calls--
		}
	}
	return r.Format == replayFormat && text == 0 && calls == 0
}
