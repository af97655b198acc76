package builtins

import (
	"context"
	"encoding/json"
	"fmt"

	"chi/engine/grant"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/script"
)

// maxSideRequests is how many of a bundle's askModel calls run at once.
const maxSideRequests = 4

func (b *binding) conversationMethods() methods {
	return methods{
		"steer":    silent(b.steer),
		"stopTurn": silent(b.stopTurn),
		"messages": concurrent(limited(2)(b.messages)),
		"askModel": concurrent(limited(maxSideRequests)(b.askModel)),
	}
}

// A message is a model.Message as scripts see it.
type message struct {
	Role       model.Role `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []toolCall `json:"toolCalls,omitempty"`
	ToolCallID string     `json:"toolCallId,omitempty"`
	IsError    bool       `json:"isError,omitempty"`
}

type toolCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

func (b *binding) steer(request *script.Request) error {
	var text string
	if err := request.Decode("text", &text); err != nil {
		return err
	}
	return b.session.Turn.Steer(b.bundle.Name, text)
}

func (b *binding) stopTurn(request *script.Request) error {
	var reason shown
	if err := request.Decode("reason?", &reason); err != nil {
		return err
	}
	b.session.Turn.Stop(b.bundle.Name, string(reason))
	return nil
}

func (b *binding) messages(context.Context, *script.Request) (any, error) {
	return DescribeMessages(b.session.Conversation.Messages()), nil
}

// DescribeMessages returns a value whose JSON is the messages as scripts see them.
func DescribeMessages(messages []model.Message) any {
	copies := []message{}
	for _, m := range messages {
		copied := message{Role: m.Role, Content: m.Text, ToolCallID: m.CallID, IsError: m.IsError}
		for _, call := range m.Calls {
			copied.ToolCalls = append(copied.ToolCalls, toolCall{call.ID, call.Name, call.Args})
		}
		copies = append(copies, copied)
	}
	return copies
}

func (b *binding) askModel(ctx context.Context, request *script.Request) (any, error) {
	var given struct {
		Prompt, System string
		Messages       []message
		MaxTokens      int
	}
	if err := request.Decode("request", &given); err != nil {
		return nil, err
	}
	if err := b.grant.Need(grant.Model); err != nil {
		return nil, err
	}
	if given.Prompt != "" {
		given.Messages = append(given.Messages, message{Role: model.User, Content: given.Prompt})
	}
	messages, err := asText(given.Messages)
	if err != nil {
		return nil, err
	}
	if len(messages) == 0 || given.MaxTokens < 0 {
		return nil, typeError("want a prompt or messages, and a positive maxTokens if any")
	}
	return b.session.Model.Consult(ctx, b.bundle.Name, model.Request{System: given.System, Messages: messages, MaxTokens: given.MaxTokens})
}

// asText turns tool calls and results into words. A request without tools may
// not hold them, and a copy taken during a turn ends in a call without its result.
func asText(given []message) ([]model.Message, error) {
	var messages []model.Message
	for _, m := range given {
		role, text := m.Role, m.Content
		switch role {
		case model.User, model.Assistant:
		case model.Tool:
			role, text = model.User, plain.Frame("tool-result", text)
		default:
			return nil, typeError(`messages: want the role "user", "assistant" or "tool", got %q`, plain.Clip(string(role), 40))
		}
		for _, call := range m.ToolCalls {
			text += fmt.Sprintf("\n[called %s %s]", call.Name, call.Args)
		}
		if text != "" {
			messages = append(messages, model.Message{Role: role, Text: text})
		}
	}
	return messages, nil
}
