package anthropic

import (
	"slices"
	"strconv"

	"chi/engine/model"
	"chi/engine/model/remote"
)

const cacheMarker = `,"cache_control":{"type":"ephemeral"}`

// An encoded is a request's body, with what went into it.
type encoded struct {
	body []byte
	// prefix is the digest that the answer's thoughts will be bound to.
	prefix string
	// thoughts are the prefixes of the replays in the body.
	thoughts []string
	limit    int
	style    style
	marked   bool
}

// encode puts the messages last, so that each step's request begins with the
// one before, but for the cache markers.
func (d *dialect) encode(target remote.Target, request model.Request) encoded {
	// Some servers refuse calls in a request that defines no tool.
	standIn := len(request.Tools) == 0 && slices.ContainsFunc(request.Messages, func(m model.Message) bool { return len(m.Calls) > 0 })
	if standIn {
		request.Tools = []model.ToolSpec{{Name: "unavailable", Description: "No tool can be called now."}}
	}
	p := newPrompt(d, target.Name(), request)
	sent := encoded{
		prefix:   p.digest(),
		thoughts: p.thoughts,
		limit:    d.limit(request.MaxTokens),
		style:    d.style(request.Thinking),
		marked:   !d.noMarkers,
	}
	// On a budget, a turn that began without a thought must end without one.
	if sent.style == budgeted && (p.thoughtlessTurn || budget(request.Thinking, sent.limit) < smallestBudget) {
		sent.style = unstated
	}

	b := make(remote.Body, 0, len(p.body)+512)
	b = b.Raw(`{"model":`).Text(target.Model).Raw(`,"stream":true,"max_tokens":`).Raw(strconv.Itoa(sent.limit))
	b = sent.style.append(b, request.Thinking, sent.limit)
	if standIn {
		b = b.Raw(`,"tool_choice":{"type":"none"}`)
	}
	copied := 0
	for _, end := range p.cacheEnds {
		if end > 0 && sent.marked {
			brace := end - 1
			b, copied = append(b, p.body[copied:brace]...).Raw(cacheMarker), brace
		}
	}
	sent.body = append(b, p.body[copied:]...).Raw("]}]}")
	return sent
}
