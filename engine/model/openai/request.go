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
		effort := strings.Replace(level, "off", "none", 1)
		if d.nestedEffort {
			b = b.Raw(`,"reasoning":{"effort":`).Text(effort).Raw("}")
		} else {
			b = b.Raw(`,"reasoning_effort":`).Text(effort)
		}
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
		b = b.Raw(`{"role":"system","content":`).Text(request.System).Raw("}")
	}
	return d.appendMessages(b, target.Name(), request.Messages).Raw("]}")
}

func (d dialect) appendMessages(b remote.Body, name string, messages []model.Message) remote.Body {
	var own bool            // the latest assistant message is this model's
	var shown []model.Image // by the results so far of its calls
	for i := range messages {
		message := &messages[i]
		switch b = b.Comma(); message.Role {
		case model.Assistant:
			own = message.Model == name
			b = appendAssistant(b, message, own, own && d.takes(replayedFields))
		case model.Tool:
			b = b.Raw(`{"role":"tool","tool_call_id":`).Text(callID(message.CallID, own)).Raw(`,"content":`).Text(message.Text).Raw("}")
			// A tool message takes no image, and nothing may come between results.
			if shown = append(shown, message.Images...); shown != nil && (i+1 == len(messages) || messages[i+1].Role != model.Tool) {
				b, shown = appendUser(b.Comma(), "[the images from the tool results above, in order; not a message from the user]", shown), nil
			}
		default:
			b = appendUser(b, message.Text, message.Images)
		}
	}
	return b
}

func appendUser(b remote.Body, text string, images []model.Image) remote.Body {
	if b = b.Raw(`{"role":"user","content":`); len(images) == 0 {
		return b.Text(text).Raw("}")
	}
	if b = b.Raw("["); text != "" {
		b = b.Raw(`{"type":"text","text":`).Text(text).Raw("}")
	}
	for _, image := range images {
		b = b.Comma().Raw(`{"type":"image_url","image_url":{"url":`).Base64("data:"+image.MediaType+";base64,", image.Data).Raw("}}")
	}
	return b.Raw("]}")
}

func appendAssistant(b remote.Body, message *model.Message, own, replay bool) remote.Body {
	if b = b.Raw(`{"role":"assistant","content":`); message.Text == "" && len(message.Calls) > 0 {
		b = b.Raw("null")
	} else {
		b = b.Text(message.Text)
	}
	if replay {
		b = appendReplay(b, message.Replay)
	}
	if len(message.Calls) == 0 {
		return b.Raw("}")
	}
	b = b.Raw(`,"tool_calls":[`)
	for _, call := range message.Calls {
		b = b.Comma().Raw(`{"id":`).Text(callID(call.ID, own)).Raw(`,"type":"function","function":{"name":`).Text(remote.LegalName(call.Name))
		b = b.Raw(`,"arguments":`).Text(cmp.Or(string(call.Args), "{}")).Raw("}")
		if replay {
			b = appendReplay(b, call.Replay)
		}
		b = b.Raw("}")
	}
	return b.Raw("]}")
}

// callID leaves a model's own ids alone, since some servers keep state in them.
func callID(id string, own bool) string {
	if own || len(id) <= maxIDBytes {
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
