package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"chi/engine/model"
	"chi/engine/model/remote"
)

// maxIDBytes is the longest call id that OpenAI takes.
const maxIDBytes = 40

// encode puts the messages last, so that each step's request begins with the one before.
func (d dialect) encode(target remote.Target, request model.Request) []byte {
	b := remote.NewBody(request).Raw(`{"model":`).Text(target.Model).Raw(`,"stream":true`)
	if d.takes(usageOption) {
		b = b.Raw(`,"stream_options":{"include_usage":true}`)
	}
	if level := d.level(request); d.takes(effortPart(level)) {
		b = d.appendEffort(b, level)
	}
	if key := remote.CacheKey(request); key != "" && d.takes(cacheKey) {
		b = b.Raw(`,"prompt_cache_key":`).Text(key)
	}
	if request.MaxTokens > 0 {
		b = b.Raw(",").Text(d.limitKey()).Raw(":").Raw(strconv.Itoa(request.MaxTokens))
	}
	if len(request.Tools) > 0 {
		b = b.Raw(`,"tools":[`)
		for _, tool := range request.Tools {
			b = b.Comma().Raw(`{"type":"function","function":{"name":`).Text(tool.Name).Raw(`,"description":`).Text(tool.Description)
			b = b.Raw(`,"parameters":`).Schema(tool.Parameters).Raw("}}")
		}
		b = b.Raw("]")
	}
	b = b.Raw(`,"messages":[`)
	if request.System != "" {
		b = appendContent(b.Raw(`{"role":"system"`), request.System, nil, d.takes(cacheMarkers)).Raw("}")
	}
	return d.appendMessages(b, target.Name(), d.arrange(request.Messages)).Raw("]}")
}

func (d dialect) appendEffort(b remote.Body, level string) remote.Body {
	switch {
	case d.effort == nestedEffort:
		return b.Raw(`,"reasoning":{"effort":`).Text(remote.Effort(level)).Raw("}")
	case d.effort == switchedEffort && level == "off":
		return b.Raw(`,"thinking":{"type":"disabled"}`)
	case d.effort == switchedEffort:
		b = b.Raw(`,"thinking":{"type":"enabled"}`)
	}
	return b.Raw(`,"reasoning_effort":`).Text(remote.Effort(level))
}

func (d dialect) appendMessages(b remote.Body, name string, messages []*model.Message) remote.Body {
	// The server looks back only 20 blocks from a marker, so the previous request's end has its own.
	previous, last := -1, len(messages)-1
	for i, message := range messages {
		if message.Role == model.Assistant {
			previous = i - 1
		}
	}
	var own bool // the latest assistant message is this model's
	for i, message := range messages {
		marked := d.takes(cacheMarkers) && (i == previous || i == last)
		switch b = b.Comma(); message.Role {
		case model.Assistant:
			own = message.Model == name
			b = d.appendAssistant(b, message, own)
		case model.Tool:
			b = appendContent(b.Raw(`{"role":"tool","tool_call_id":`).Text(d.callID(message.CallID, own)), message.Text, nil, marked).Raw("}")
		default:
			b = appendContent(b.Raw(`{"role":"user"`), message.Text, message.Images, marked).Raw("}")
		}
	}
	return b
}

// appendContent adds the content of a message. If marked, the server caches the request up to its text.
func appendContent(b remote.Body, text string, images []model.Image, marked bool) remote.Body {
	if b = b.Raw(`,"content":`); len(images) == 0 && (!marked || text == "") {
		return b.Text(text)
	}
	if b = b.Raw("["); text != "" {
		if b = b.Raw(`{"type":"text","text":`).Text(text); marked {
			b = b.Raw(`,"cache_control":{"type":"ephemeral"}`)
		}
		b = b.Raw("}")
	}
	for _, image := range images {
		b = b.Comma().Raw(`{"type":"image_url","image_url":{"url":`).DataURL(image).Raw("}}")
	}
	return b.Raw("]")
}

func (d dialect) appendAssistant(b remote.Body, message *model.Message, own bool) remote.Body {
	replays := own && d.takes(replayedFields)
	var replay json.RawMessage
	if replays {
		replay = message.Replay
	}
	b = appendReplay(appendAnswer(b.Raw(`{"role":"assistant","content":`), message, replay), replay)
	if !d.takes(absentThoughts) && !bytes.Contains(replay, []byte(`"reasoning_content":`)) {
		b = b.Raw(`,"reasoning_content":" "`) // some servers take an empty one for none
	}
	if len(message.Calls) == 0 {
		return b.Raw("}")
	}
	b = b.Raw(`,"tool_calls":[`)
	for i, call := range message.Calls {
		b = b.Comma().Raw(`{"id":`).Text(d.callID(call.ID, own)).Raw(`,"type":"function","function":{"name":`).Text(remote.LegalName(call.Name))
		b = b.Raw(`,"arguments":`).Text(cmp.Or(string(call.Args), "{}")).Raw("}")
		switch {
		case replays && call.Replay != nil:
			b = appendReplay(b, call.Replay)
		case i == 0 && !d.takes(unsignedCalls): // Google's stand-in, for a call that another model made
			b = b.Raw(`,"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
		}
		b = b.Raw("}")
	}
	return b.Raw("]}")
}

// appendAnswer adds a message's text, after its thoughts if that is where they came.
func appendAnswer(b remote.Body, message *model.Message, replay json.RawMessage) remote.Body {
	switch inline := inlineOf(replay); {
	case inline.Form == inTags:
		return b.Text(openTag + message.Thinking + closeTag + message.Text)
	case inline.Form == inChunks:
		if b = b.Raw(`[{"type":"thinking","thinking":[{"type":"text","text":`).Text(message.Thinking).Raw("}]"); inline.Signature != "" {
			b = b.Raw(`,"signature":`).Text(inline.Signature)
		}
		if b = b.Raw("}"); message.Text != "" {
			b = b.Raw(`,{"type":"text","text":`).Text(message.Text).Raw("}")
		}
		return b.Raw("]")
	case message.Text == "":
		return b.Raw("null")
	}
	return b.Text(message.Text)
}

// callID leaves a model's own ids alone if it can, since some servers keep state in them.
func (d dialect) callID(id string, own bool) string {
	const strictBytes = 9
	switch {
	case !d.takes(anyCallID) && (len(id) != strictBytes || remote.LegalName(id) != id || strings.ContainsAny(id, "_-")):
		standIn := remote.StandInID(id)
		return standIn[len(standIn)-strictBytes:]
	case own || len(id) <= maxIDBytes:
		return id
	}
	return remote.StandInID(id)
}

// appendReplay adds the members of replay to the object being written, unless
// they are from a time when the host spoke another API.
func appendReplay(b remote.Body, replay json.RawMessage) remote.Body {
	if !bytes.HasPrefix(replay, []byte(`{"reasoning`)) && !bytes.HasPrefix(replay, []byte(`{"extra_content"`)) {
		return b
	}
	return append(b.Raw(","), replay[1:len(replay)-1]...)
}
