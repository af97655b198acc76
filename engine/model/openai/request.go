package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"chi/engine/model"
	"chi/engine/model/remote"
)

// A body is a request's JSON so far. Every step sends the whole history again,
// so it is written by appending, and JSON that is known to be valid is copied.
type body []byte

// encode puts the messages last, so that each step's request begins with the one before.
func (d dialect) encode(target remote.Target, request model.Request) []byte {
	b := make(body, 0, 5*request.EstimateTokens()+128*(len(request.Messages)+len(request.Tools)+2))
	b = b.raw(`{"model":`).text(target.Model).raw(`,"stream":true`)
	if d.takes(usageOption) {
		b = b.raw(`,"stream_options":{"include_usage":true}`)
	}
	if d.takes(effortPart(request.Thinking)) {
		effort := strings.Replace(request.Thinking, "off", "none", 1)
		if d.nestedEffort {
			b = b.raw(`,"reasoning":{"effort":`).text(effort).raw("}")
		} else {
			b = b.raw(`,"reasoning_effort":`).text(effort)
		}
	}
	if request.MaxTokens > 0 {
		b = b.raw(",").text(d.limitKey()).raw(":").raw(strconv.Itoa(request.MaxTokens))
	}
	if len(request.Tools) > 0 {
		b = b.raw(`,"tools":[`)
		for _, tool := range request.Tools {
			b = b.comma().tool(tool)
		}
		b = b.raw("]")
		if request.NoToolUse {
			b = b.raw(`,"tool_choice":"none"`)
		}
	}
	b = b.raw(`,"messages":[`)
	if request.System != "" {
		b = b.raw(`{"role":"system","content":`).text(request.System).raw("}")
	}
	name := target.Name()
	for i := range request.Messages {
		message := &request.Messages[i]
		b = b.comma().message(message, message.Model == name && d.takes(replayedFields))
	}
	return b.raw("]}")
}

func (b body) tool(tool model.ToolSpec) body {
	b = b.raw(`{"type":"function","function":{"name":`).text(tool.Name).raw(`,"description":`).text(tool.Description).raw(`,"parameters":`)
	if len(tool.Parameters) == 0 {
		return b.raw(`{"type":"object","properties":{}}}}`)
	}
	return append(b, tool.Parameters...).raw("}}")
}

func (b body) message(message *model.Message, replay bool) body {
	b = b.raw(`{"role":`).text(string(message.Role))
	if message.Role == model.Tool {
		b = b.raw(`,"tool_call_id":`).text(message.CallID)
	}
	if message.Text == "" && len(message.Calls) > 0 {
		b = b.raw(`,"content":null`)
	} else {
		b = b.raw(`,"content":`).text(message.Text)
	}
	if replay {
		b = b.fields(message.Replay)
	}
	if len(message.Calls) == 0 {
		return b.raw("}")
	}
	b = b.raw(`,"tool_calls":[`)
	for _, call := range message.Calls {
		b = b.comma().raw(`{"id":`).text(call.ID).raw(`,"type":"function","function":{"name":`).text(legalName(call.Name))
		b = b.raw(`,"arguments":`).text(cmp.Or(string(call.Args), "{}")).raw("}")
		if replay {
			b = b.fields(call.Replay)
		}
		b = b.raw("}")
	}
	return b.raw("]}")
}

// legalName keeps a name that a model made up from getting every later request refused.
func legalName(name string) string {
	const maxBytes = 64
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), maxBytes)], "_")
}

func (b body) raw(s string) body { return append(b, s...) }

// comma separates the next item of a list from any before it.
func (b body) comma() body {
	if b[len(b)-1] == '[' {
		return b
	}
	return append(b, ',')
}

// fields adds the members of object to the object being written.
func (b body) fields(object json.RawMessage) body {
	members, isObject := bytes.CutPrefix(bytes.TrimSpace(object), []byte("{"))
	members = bytes.TrimSpace(bytes.TrimSuffix(members, []byte("}")))
	if !isObject || len(members) == 0 {
		return b
	}
	return append(append(b, ','), members...)
}

// text adds s as a JSON string.
func (b body) text(s string) body {
	const hex = "0123456789abcdef"
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\uFFFD")
	}
	b = append(b, '"')
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		b, start = append(b, s[start:i]...), i+1
		switch c {
		case '"', '\\':
			b = append(b, '\\', c)
		case '\n':
			b = append(b, '\\', 'n')
		case '\t':
			b = append(b, '\\', 't')
		default:
			b = append(b, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(b, s[start:]...), '"')
}
