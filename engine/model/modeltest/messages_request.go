package modeltest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const messagesAPI = "anthropic"

// A messagesBody is a request to the Messages API.
type messagesBody struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	Thinking  struct {
		Type   string
		Budget int `json:"budget_tokens"`
	}
	OutputConfig struct{ Effort string } `json:"output_config"`
	ToolChoice   struct{ Type string }   `json:"tool_choice"`
	Tools        []struct {
		Name, Description string
		InputSchema       json.RawMessage `json:"input_schema"`
	}
	System   blocks
	Messages []struct {
		Role    string
		Content blocks
	}
}

func unmarked(body []byte) []byte {
	return bytes.ReplaceAll(body, []byte(`,"cache_control":{"type":"ephemeral"}`), nil)
}

func decodeMessages(body []byte, header http.Header) (Request, error) {
	var sent messagesBody
	switch err := json.Unmarshal(body, &sent); {
	case err != nil:
		return Request{}, fmt.Errorf("the body is not a valid request: %w", err)
	case !utf8.Valid(body):
		return Request{}, errors.New("the body is not UTF-8")
	case header.Get("Anthropic-Version") == "":
		return Request{}, errors.New("the anthropic-version header is required")
	case bytes.Count(body, []byte(`"cache_control":{"type":"ephemeral"`)) > 4:
		return Request{}, errors.New("at most 4 blocks may have cache_control")
	}
	request := Request{
		API: messagesAPI, Body: body, Model: sent.Model, MaxTokens: sent.MaxTokens,
		Thinking: sent.Thinking.Type, ReasoningEffort: sent.OutputConfig.Effort, ToolChoice: sent.ToolChoice.Type,
	}
	for _, tool := range sent.Tools {
		request.Tools = append(request.Tools, Tool{Type: "function", Function: Function{Name: tool.Name, Description: tool.Description, Parameters: tool.InputSchema}})
	}
	request.bind(request.Tools)
	if err := request.addBlocks("system", sent.System); err != nil {
		return request, fmt.Errorf("system: %w", err)
	}
	for i, message := range sent.Messages {
		if len(message.Content) == 0 || message.Role != "user" && message.Role != "assistant" {
			return request, fmt.Errorf("messages.%d: want content, from user or assistant", i)
		}
		if err := request.addBlocks(message.Role, message.Content); err != nil {
			return request, fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	return request, cmp.Or(sent.check(), request.check())
}

func (b messagesBody) check() error {
	switch last := len(b.Messages) - 1; {
	case b.MaxTokens < 1:
		return errors.New("max_tokens is required")
	case last < 0 || b.Messages[0].Role != "user" || b.Messages[last].Role != "user":
		return errors.New("the conversation must begin and end with a user message")
	case b.Thinking.Type != "enabled":
		return nil
	case b.Thinking.Budget < 1024 || b.Thinking.Budget >= b.MaxTokens:
		return errors.New("thinking.budget_tokens must be at least 1024, and less than max_tokens")
	}
	var turn blocks // the first answer of the tool loop under way
	for _, message := range slices.Backward(b.Messages) {
		if message.Role == "assistant" {
			turn = message.Content
		} else if message.Content[0].Type != "tool_result" {
			break
		}
	}
	if turn != nil && !strings.HasSuffix(turn[0].Type, "thinking") {
		return errors.New("with thinking enabled, the final assistant turn must start with a thinking block")
	}
	return nil
}

// addBlocks adds one message of the Messages API as those of Chat Completions.
func (r *Request) addBlocks(role string, content blocks) error {
	message, before, filled := Message{Role: role}, r.prefix, false
	for _, b := range content {
		var err error
		switch filled = true; {
		case b.Type == "tool_result" && role == "user" && message.Images == nil:
			err, filled = r.addResult(b), false
		case b.Type == "tool_use" && role == "assistant":
			err = message.addCall(b, len(r.Tools) > 0)
		case strings.HasSuffix(b.Type, "thinking") && role == "assistant":
			message.Thinking += b.Thinking
			if b.CacheControl != nil || cmp.Or(b.Signature, b.Data) != sign(r.Model, before, b.Thinking) {
				err = errors.New("invalid signature in thinking block, or cache_control on one")
			}
		default:
			err = message.addContent(b)
		}
		if err != nil {
			return err
		}
		if role == "user" && b.Type == "text" {
			r.Messages, message, filled = append(r.Messages, message), Message{Role: role}, false
		}
		b.CacheControl = nil
		r.bind(b)
	}
	if filled {
		r.Messages = append(r.Messages, message)
	}
	return nil
}

func (r *Request) addResult(b block) error {
	result := Message{Role: "tool", ToolCallID: b.ToolUseID}
	for _, inner := range b.Content {
		if err := result.addContent(inner); err != nil {
			return err
		}
	}
	if b.IsError && (result.Content == "" || result.Images != nil) {
		return errors.New("a result with is_error must hold text, and only text")
	}
	r.Messages = append(r.Messages, result)
	return nil
}

func (m *Message) addCall(b block, toolsDefined bool) error {
	switch {
	case !toolsDefined:
		return errors.New("a request with tool_use blocks must define tools")
	case !isWord(b.ID):
		return fmt.Errorf("the call id %q may hold only letters, digits, _ and -", b.ID)
	case !bytes.HasPrefix(b.Input, []byte("{")):
		return fmt.Errorf("the input of %q is not an object", b.ID)
	}
	m.ToolCalls = append(m.ToolCalls, Tool{ID: b.ID, Type: "function", Function: Function{Name: b.Name, Arguments: string(b.Input)}})
	return nil
}

func (m *Message) addContent(b block) error {
	switch {
	case b.Type == "text" && strings.TrimSpace(b.Text) == "":
		return errors.New("a text block must hold more than white space")
	case b.Type == "text":
		m.Content += b.Text
		return nil
	case b.Type == "image" && (m.Role == "user" || m.Role == "tool"):
		image, err := decodeImage(b.Source.MediaType, b.Source.Data)
		m.Images = append(m.Images, image)
		return err
	}
	return fmt.Errorf("a block of type %q cannot stand here", b.Type)
}

// bind makes value part of the prefix for a model whose name ends in -5-5,
// since Claude 5.5 takes a thought back only after all that led to it.
func (r *Request) bind(value any) {
	if strings.HasSuffix(r.Model, "-5-5") {
		r.prefix = sign(r.Model, r.prefix, encode(value))
	}
}

func sign(model, prefix, text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(encode([]string{model, prefix, text}))))
}
