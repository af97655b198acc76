package openai

import (
	"cmp"
	"encoding/json"

	"chi/engine/model"
	"chi/engine/model/remote"
)

// A chunk is one event of a stream, or the whole response of a server that does not stream.
type chunk struct {
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage"`
	Error   any      `json:"error"`
	Object  string   `json:"object"`
}

type choice struct {
	Delta        *delta `json:"delta"`
	Message      *delta `json:"message"`
	FinishReason text   `json:"finish_reason"`
	Error        any    `json:"error"`
}

type delta struct {
	Content          content           `json:"content"`
	Refusal          text              `json:"refusal"`
	ReasoningContent *text             `json:"reasoning_content"`
	Reasoning        *text             `json:"reasoning"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details"`
	ExtraContent     *json.RawMessage  `json:"extra_content"`
	ToolCalls        []callPiece       `json:"tool_calls"`
}

type callPiece struct {
	Index    *int `json:"index"`
	ID       text `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	ExtraContent *json.RawMessage `json:"extra_content"`
}

// text is a string that some servers send as a list of parts, or as a number.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return (*arguments)(t).UnmarshalJSON(data)
	}
	var parts []struct{ Text string }
	err := json.Unmarshal(data, &parts)
	var joined []byte
	for _, part := range parts {
		joined = append(joined, part.Text...)
	}
	*t = text(joined)
	return err
}

// content is what a delta says. Mistral sends thoughts as parts of it.
type content struct {
	said, thought text
	signature     string
}

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct {
		Thinking  text
		Signature string
	}
	if data[0] == '[' && json.Unmarshal(data, &parts) == nil {
		for _, part := range parts {
			c.thought, c.signature = c.thought+part.Thinking, c.signature+part.Signature
		}
	}
	return c.said.UnmarshalJSON(data)
}

// arguments is JSON in a string, or from some servers the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = arguments(data)
	return nil
}

// usage takes any type for a number, since an odd report is no reason to lose the answer.
type usage struct {
	Prompt        any `json:"prompt_tokens"`
	Completion    any `json:"completion_tokens"`
	Total         any `json:"total_tokens"`
	CacheHits     any `json:"prompt_cache_hit_tokens"` // DeepSeek
	Cached        any `json:"cached_tokens"`           // Kimi
	PromptDetails struct {
		Cached  any `json:"cached_tokens"`
		Written any `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`

	// OpenRouter's. With the user's own key for a provider, Cost is only the router's fee.
	Cost        any  `json:"cost"`
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream any `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

func (u *usage) convert() model.Usage {
	result := model.Usage{Prompt: remote.Count(u.Prompt), Completion: remote.Count(u.Completion)}
	result.Cached = cmp.Or(remote.Count(u.PromptDetails.Cached), remote.Count(u.CacheHits), remote.Count(u.Cached))
	if result.Cached > result.Prompt { // this server counts them apart
		result.Prompt += result.Cached
	}
	if result.Prompt > 0 { // Gemini and xAI count thoughts in the total alone
		result.Completion = max(result.Completion, remote.Count(u.Total)-result.Prompt)
	}
	result.CacheWritten = min(remote.Count(u.PromptDetails.Written), result.Prompt-result.Cached)
	if cost, ok := u.Cost.(float64); ok && cost >= 0 {
		if upstream, _ := u.CostDetails.Upstream.(float64); u.OwnKey {
			cost += max(upstream, 0)
		}
		result.Cost = new(min(cost, 1e9))
	}
	return result
}
