// Package scripted is a model that plays the steps of a YAML file, for offline
// trials and tests.
package scripted

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"chi/engine/hint"
	"chi/engine/model"
)

// placeholder stands for the last tool result.
const placeholder = "{{result}}"

// A Provider answers each request with the next step.
type Provider struct {
	name     string
	path     string
	steps    []step
	warnings []string
	played   atomic.Int64
}

// Generate implements [model.Provider].
func (p *Provider) Generate(ctx context.Context, request model.Request, progress func(model.Progress)) (model.Reply, error) {
	if err := ctx.Err(); err != nil {
		return model.Reply{}, err
	}
	number := int(p.played.Add(1))
	if number == 1 {
		for _, warning := range p.warnings {
			progress(model.Progress{Warning: warning})
		}
	}
	if number > len(p.steps) {
		return model.Reply{}, hint.With(fmt.Errorf("the scripted model ran out of steps: %s has only %d", p.path, len(p.steps)),
			`add a step; a turn ends with one that makes no call, such as - {say: "Done: %s"}`, placeholder)
	}

	step, result := p.steps[number-1], lastResult(request.Messages)
	message := model.Message{
		Role:     model.Assistant,
		Model:    p.name,
		Text:     strings.ReplaceAll(step.Say, placeholder, result),
		Thinking: strings.ReplaceAll(step.Think, placeholder, result),
	}
	if step.Call != "" {
		args, err := encode(fill(step.Args, result))
		if err != nil {
			return model.Reply{}, fmt.Errorf("%s: step %d: %w", p.path, number, err)
		}
		message.Calls = []model.Call{{Name: step.Call, Args: args}}
		request.AssignIDs(message.Calls)
	}
	if message.Thinking != "" {
		progress(model.Progress{Thinking: message.Thinking})
	}
	if message.Text != "" {
		progress(model.Progress{Text: message.Text})
	}
	usage := model.Usage{Prompt: request.EstimateTokens(), Completion: message.EstimateTokens(), Cost: &step.Cost}
	return model.Reply{Message: message, Usage: usage}, nil
}

func lastResult(messages []model.Message) string {
	for _, message := range slices.Backward(messages) {
		if message.Role == model.Tool {
			return message.Text
		}
	}
	return ""
}

// fill returns a copy of value with result in place of each placeholder.
func fill(value any, result string) any {
	switch value := value.(type) {
	case string:
		return strings.ReplaceAll(value, placeholder, result)
	case []any:
		filled := make([]any, len(value))
		for i, item := range value {
			filled[i] = fill(item, result)
		}
		return filled
	case map[string]any:
		filled := make(map[string]any, len(value))
		for key, item := range value {
			filled[key] = fill(item, result)
		}
		return filled
	}
	return value
}

// encode leaves < > and & as a model would write them.
func encode(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
