package hook

import (
	"encoding/json"

	"chi/engine/model"
)

// A Message is a model.Message as scripts see it.
type Message struct {
	Role       model.Role `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"toolCalls,omitempty"`
	ToolCallID string     `json:"toolCallId,omitempty"`
	IsError    bool       `json:"isError,omitempty"`
}

// A ToolCall is one of a Message's.
type ToolCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// MessagesOf returns messages as scripts see them. It is never nil.
func MessagesOf(messages []model.Message) []Message {
	copies := []Message{}
	for _, m := range messages {
		copied := Message{Role: m.Role, Content: m.Text, ToolCallID: m.CallID, IsError: m.IsError}
		for _, call := range m.Calls {
			copied.ToolCalls = append(copied.ToolCalls, ToolCall{call.ID, call.Name, call.Args})
		}
		copies = append(copies, copied)
	}
	return copies
}
