package anthropic

import (
	"encoding/json"

	"chi/engine/model"
	"chi/engine/model/remote"
)

// An event is one of a stream, or the whole message of a server that does not stream.
type event struct {
	Type  string `json:"type"`
	Error any    `json:"error"`
	Index int    `json:"index"`

	Message      *event  `json:"message"` // of message_start
	ContentBlock content `json:"content_block"`
	Delta        struct {
		content
		ending
	} `json:"delta"`

	Content []content `json:"content"`
	ending
	Usage map[string]any `json:"usage"`
}

// content is a block, or a piece of one.
type content struct {
	Type        string          `json:"type"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	Signature   string          `json:"signature"`
	Data        string          `json:"data"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Input       json.RawMessage `json:"input"`
	PartialJSON string          `json:"partial_json"`
}

func (c content) size() int {
	return len(c.Text) + len(c.Thinking) + len(c.Signature) + len(c.Data) + len(c.ID) + len(c.Name) + len(c.Input) + len(c.PartialJSON)
}

type ending struct {
	StopReason  string `json:"stop_reason"`
	StopDetails struct {
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
}

// usage holds the latest of each count. Fresh input, cache reads and cache writes are counted apart.
type usage struct {
	fresh, read, written, output int
	cost                         *float64 // a router may report it
}

func (u *usage) update(report map[string]any) {
	for key, count := range map[string]*int{
		"input_tokens": &u.fresh, "cache_read_input_tokens": &u.read, "cache_creation_input_tokens": &u.written, "output_tokens": &u.output,
	} {
		if number := remote.Count(report[key]); number > 0 {
			*count = number
		}
	}
	if cost, ok := report["cost"].(float64); ok && cost >= 0 {
		u.cost = new(min(cost, 1e9))
	}
}

func (u *usage) convert() model.Usage {
	return model.Usage{Prompt: u.fresh + u.read + u.written, Cached: u.read, CacheWritten: u.written, Completion: u.output, Cost: u.cost}
}
