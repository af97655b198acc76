package responses

import (
	"encoding/json"
	"strings"

	"chi/engine/model"
	"chi/engine/model/remote"
)

// An event is one of a stream, or the whole response of a server that does not stream.
type event struct {
	Type        string    `json:"type"`
	OutputIndex *int      `json:"output_index"`
	ItemID      string    `json:"item_id"`
	Item        *item     `json:"item"`
	Delta       string    `json:"delta"`
	Response    *response `json:"response"`

	Object string `json:"object"`
	response
}

type response struct {
	Status     string `json:"status"`
	Error      any    `json:"error"`
	Output     []item `json:"output"`
	Usage      usage  `json:"usage"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

func (r *response) ending() model.Ending {
	switch reason := r.Incomplete.Reason; {
	case r.Status == "cancelled":
		return model.ServerFault
	case r.Status != "incomplete":
		return model.Whole
	case reason == "content_filter":
		return model.Filtered
	}
	return model.OutputLimit
}

// An item is a piece of output: reasoning, a message or a call.
type item struct {
	Type      string    `json:"type"`
	ID        string    `json:"id,omitempty"`
	Summary   []passage `json:"summary"`
	Content   []passage `json:"content,omitempty"`
	Encrypted string    `json:"encrypted_content,omitempty"`
	Phase     string    `json:"phase,omitempty"`
	CallID    string    `json:"call_id,omitempty"`
	Name      string    `json:"name,omitempty"`
	Arguments string    `json:"arguments,omitempty"`
}

type passage struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal,omitempty"`
}

// text is an item's words, thoughts or arguments.
func (i item) text() string {
	passages, separator := i.Content, ""
	if len(i.Summary) > 0 {
		passages, separator = i.Summary, paragraph
	}
	texts := make([]string, len(passages))
	for n, passage := range passages {
		texts[n] = passage.Text + passage.Refusal
	}
	return strings.Join(texts, separator) + i.Arguments
}

// asInput returns a reasoning item as the server takes it back, or "". By its id alone it could not find it.
func (i item) asInput() string {
	if i.Encrypted == "" && len(i.Content) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(item{Type: i.Type, ID: i.ID, Summary: append([]passage{}, i.Summary...), Content: i.Content, Encrypted: i.Encrypted}) // only strings
	return string(encoded)
}

// usage takes any type for a number, since an odd report is no reason to lose the answer.
type usage struct {
	Input   any `json:"input_tokens"`
	Output  any `json:"output_tokens"`
	Details struct {
		Cached  any `json:"cached_tokens"`
		Written any `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
	Cost any `json:"cost"` // a router may report it
}

func (u usage) convert() model.Usage {
	result := model.Usage{Prompt: remote.Count(u.Input), Completion: remote.Count(u.Output)}
	result.Cached = min(remote.Count(u.Details.Cached), result.Prompt)
	result.CacheWritten = min(remote.Count(u.Details.Written), result.Prompt-result.Cached)
	if cost, ok := u.Cost.(float64); ok && cost >= 0 {
		result.Cost = new(min(cost, 1e9))
	}
	return result
}
