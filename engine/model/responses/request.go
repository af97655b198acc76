package responses

import (
	"cmp"
	"strconv"
	"strings"

	"chi/engine/model"
	"chi/engine/model/remote"
)

// Limits that the API sets.
const (
	maxIDBytes      = 64
	minOutputTokens = 16
)

// An encoded is a request's body, with the optional parts that went into it.
type encoded struct {
	dialect dialect
	body    remote.Body
	parts   []part
}

// uses reports whether the server takes p, and if so notes it as sent.
func (e *encoded) uses(p part) bool {
	if e.dialect.takes(p) {
		e.parts = append(e.parts, p)
	}
	return e.dialect.takes(p)
}

// encode puts the input last, so that each step's request begins with the one before.
func (d dialect) encode(target remote.Target, request model.Request) encoded {
	e := encoded{dialect: d}
	e.body = remote.NewBody(request).Raw(`{"model":`).Text(target.Model).Raw(`,"stream":true,"store":false`)
	e.options(request)
	if len(request.Tools) > 0 {
		e.body = e.body.Raw(`,"tools":[`)
		for _, tool := range request.Tools {
			// Without strict: false, the server makes every optional argument a required one.
			e.body = e.body.Comma().Raw(`{"type":"function","name":`).Text(tool.Name).Raw(`,"description":`).Text(tool.Description).
				Raw(`,"parameters":`).Schema(tool.Parameters).Raw(`,"strict":false}`)
		}
		e.body = e.body.Raw("]")
	}
	if e.body = e.body.Raw(`,"input":[`); request.System != "" {
		e.body = e.body.Raw(`{"role":"system","content":`).Text(request.System).Raw("}")
	}
	for i := range request.Messages {
		switch message := &request.Messages[i]; {
		case message.IsEmptyAnswer():
		case message.Role == model.Assistant:
			e.assistant(message, message.Model == target.Name())
		case message.Role == model.Tool:
			e.body = e.body.Comma().Raw(`{"type":"function_call_output","call_id":`).Text(callID(message.CallID)).Raw(`,"output":`)
			e.body = appendContent(e.body, message).Raw("}")
		default:
			e.body = appendContent(e.body.Comma().Raw(`{"role":"user","content":`), message).Raw("}")
		}
	}
	e.body = e.body.Raw("]}")
	return e
}

func (e *encoded) options(request model.Request) {
	var reasoning []string
	if request.Thinking != "" && e.uses(effort(request.Thinking)) {
		reasoning = append(reasoning, `"effort":`+strconv.Quote(remote.Effort(request.Thinking)))
	}
	if request.Thinking != "off" && e.uses(summaries) {
		reasoning = append(reasoning, `"summary":"auto"`)
	}
	if reasoning != nil {
		e.body = e.body.Raw(`,"reasoning":{` + strings.Join(reasoning, ",") + "}")
	}
	if e.uses(encryption) {
		e.body = e.body.Raw(`,"include":["reasoning.encrypted_content"]`)
	}
	if key := remote.CacheKey(request); key != "" && e.uses(cacheKey) {
		e.body = e.body.Raw(`,"prompt_cache_key":`).Text(key)
	}
	if request.MaxTokens > 0 {
		e.body = e.body.Raw(`,"max_output_tokens":` + strconv.Itoa(max(request.MaxTokens, minOutputTokens)))
	}
}

// assistant writes the items of an answer. The server pairs an item's id with
// the reasoning before it, so ids go only where all the reasoning does.
func (e *encoded) assistant(message *model.Message, own bool) {
	items, whole := layoutOf(message, own)
	for _, item := range items {
		whole = whole && (item.Type != reasoningItem || e.dialect.takes(thought(item.ID)))
	}
	text, calls := message.Text, message.Calls
	for _, item := range items {
		identity := ""
		if whole && item.ID != "" {
			identity = string(remote.Body(`"id":`).Text(item.ID).Raw(`,"status":"completed",`))
		}
		switch item.Type {
		case reasoningItem:
			if whole && e.uses(thought(item.ID)) {
				e.body = append(e.body.Comma(), item.Reasoning...)
			}
		case messageItem:
			text = text[item.Lead:]
			if e.body = e.body.Comma().Raw(`{"type":"message",` + identity + `"role":"assistant",`); item.Phase != "" {
				e.body = e.body.Raw(`"phase":`).Text(item.Phase).Raw(",")
			}
			if e.body = e.body.Raw(`"content":`); identity == "" {
				e.body = e.body.Text(text[:item.Bytes]).Raw("}")
			} else {
				e.body = e.body.Raw(`[{"type":"output_text","text":`).Text(text[:item.Bytes]).Raw(`,"annotations":[]}]}`)
			}
			text = text[item.Bytes:]
		case callItem:
			e.body = e.body.Comma().Raw(`{"type":"function_call",` + identity + `"call_id":`).Text(callID(calls[0].ID)).
				Raw(`,"name":`).Text(remote.LegalName(calls[0].Name)).Raw(`,"arguments":`).Text(cmp.Or(string(calls[0].Args), "{}")).Raw("}")
			calls = calls[1:]
		}
	}
}

func appendContent(b remote.Body, message *model.Message) remote.Body {
	if len(message.Images) == 0 {
		return b.Text(message.Text)
	}
	if b = b.Raw("["); message.Text != "" {
		b = b.Raw(`{"type":"input_text","text":`).Text(message.Text).Raw("}")
	}
	for _, image := range message.Images {
		b = b.Comma().Raw(`{"type":"input_image","detail":"auto","image_url":`).DataURL(image).Raw("}")
	}
	return b.Raw("]")
}

func callID(id string) string {
	if len(id) <= maxIDBytes {
		return id
	}
	return remote.StandInID(id)
}
