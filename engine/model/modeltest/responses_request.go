package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const responsesAPI = "responses"

// A responsesRequest has each parameter that the server knows.
type responsesRequest struct {
	Model        string
	Stream       bool
	Store        *bool
	Instructions string
	Include      []string
	CacheKey     string `json:"prompt_cache_key"`
	MaxTokens    *int   `json:"max_output_tokens"`
	ToolChoice   string `json:"tool_choice"`
	Reasoning    struct{ Effort, Summary string }
	Tools        []struct {
		Type, Name, Description string
		Parameters              json.RawMessage
		Strict                  *bool
	}
	Input []inputItem
}

type inputItem struct {
	Type, ID, Role, Status, Phase string
	Content, Output               *blocks
	CallID                        string `json:"call_id"`
	Name, Arguments               string
	Summary                       *blocks
	Encrypted                     string `json:"encrypted_content"`
}

// seal stands for encryption: only the same model, and the same item, can have a thought back.
func seal(model, id string) string { return "sealed:" + model + ":" + id + ":" }

func decodeResponses(body []byte, _ http.Header) (Request, error) {
	request := Request{API: responsesAPI, Body: body}
	var sent responsesRequest
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&sent); err != nil || !utf8.Valid(body) {
		return request, fmt.Errorf("the body is not a valid request: %w", err)
	}
	switch {
	case sent.MaxTokens != nil && *sent.MaxTokens < 16:
		return request, errors.New("max_output_tokens is below the minimum of 16")
	case len(sent.CacheKey) > 64:
		return request, errors.New("prompt_cache_key is longer than 64")
	case !slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, sent.Reasoning.Effort):
		return request, fmt.Errorf("reasoning.effort cannot be %q", sent.Reasoning.Effort)
	case sent.Store == nil || *sent.Store:
		return request, errors.New("store must be false for an organisation that keeps no data")
	case sent.MaxTokens != nil:
		request.MaxTokens = *sent.MaxTokens
	}
	request.Model, request.ToolChoice, request.ReasoningEffort = sent.Model, sent.ToolChoice, sent.Reasoning.Effort
	request.CacheKey, request.summarises = sent.CacheKey, sent.Reasoning.Summary != ""
	request.encrypts = slices.Contains(sent.Include, "reasoning.encrypted_content")
	for i, tool := range sent.Tools {
		if tool.Strict == nil || *tool.Strict && !bytes.Contains(tool.Parameters, []byte(`"additionalProperties":false`)) {
			return request, fmt.Errorf("tools[%d]: the schema does not fit strict mode", i)
		}
		request.Tools = append(request.Tools, Tool{Type: tool.Type, Function: Function{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters}})
	}
	if sent.Instructions != "" {
		request.Messages = []Message{{Role: "system", Content: sent.Instructions}}
	}
	for i := range sent.Input {
		if err := errors.Join(checkPairing(sent.Input, i), request.addItem(sent.Input[i])); err != nil {
			return request, fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return request, request.check()
}

// checkPairing holds reasoning and the items that it led to together. The ids of
// those that this server wrote after reasoning are the reasoning's own, with an ending.
func checkPairing(items []inputItem, i int) error {
	item := items[i]
	prefix := map[string]string{"reasoning": "rs_", "message": "msg_", "function_call": "fc_"}[item.Type]
	switch stem, _, paired := strings.Cut(strings.TrimPrefix(item.ID, prefix), "_after"); {
	case item.ID == "" && item.Type != "reasoning":
	case !strings.HasPrefix(item.ID, prefix) || len(item.ID) > 64:
		return fmt.Errorf("the id %q must begin with %s, and be at most 64 long", item.ID, prefix)
	case slices.ContainsFunc(items[:i], func(other inputItem) bool { return other.ID == item.ID }):
		return fmt.Errorf("duplicate item found with id %s", item.ID)
	case item.Type == "reasoning" && (i+1 == len(items) || !strings.Contains(items[i+1].ID, stem+"_after")):
		return fmt.Errorf("item '%s' of type 'reasoning' was provided without its required following item", item.ID)
	case paired && !slices.ContainsFunc(items[:i], func(other inputItem) bool { return other.ID == "rs_"+stem }):
		return fmt.Errorf("item '%s' of type '%s' was provided without its required 'reasoning' item", item.ID, item.Type)
	}
	return nil
}

// addItem puts the items of one answer together as one message.
func (r *Request) addItem(item inputItem) error {
	answer := func() *Message {
		if len(r.Messages) == 0 || r.Last().Role != "assistant" {
			r.Messages = append(r.Messages, Message{Role: "assistant"})
		}
		return &r.Messages[len(r.Messages)-1]
	}
	switch {
	case len(item.CallID) > 64:
		return errors.New("call_id is longer than 64")
	case item.Type == "reasoning":
		thought, ours := strings.CutPrefix(item.Encrypted, seal(r.Model, item.ID))
		if !ours || item.Summary == nil {
			return fmt.Errorf("the encrypted content for item %s could not be verified, or it has no summary", item.ID)
		}
		answer().Thinking += thought
	case item.Type == "function_call":
		to := answer()
		to.ToolCalls = append(to.ToolCalls, Tool{ID: item.CallID, Type: "function", Function: Function{Name: item.Name, Arguments: item.Arguments}})
	case item.Type == "function_call_output":
		r.Messages = append(r.Messages, Message{Role: "tool", ToolCallID: item.CallID})
		return r.Messages[len(r.Messages)-1].addParts(item.Output, "input_text")
	case item.Type != "" && item.Type != "message":
		return fmt.Errorf("unknown type %q", item.Type)
	case item.Role == "assistant":
		return answer().addParts(item.Content, "output_text")
	default:
		r.Messages = append(r.Messages, Message{Role: strings.Replace(item.Role, "developer", "system", 1)})
		return r.Messages[len(r.Messages)-1].addParts(item.Content, "input_text")
	}
	return nil
}

func (m *Message) addParts(parts *blocks, textType string) error {
	if parts == nil {
		return errors.New("the content is missing")
	}
	for _, part := range *parts {
		if part.Type == textType || part.short {
			m.Content += part.Text
			continue
		}
		if part.Type != "input_image" || m.Role == "assistant" {
			return fmt.Errorf("a %s message cannot hold a part of type %q", m.Role, part.Type)
		}
		if err := m.addImage(string(part.ImageURL)); err != nil {
			return err
		}
	}
	return nil
}
