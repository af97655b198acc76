package openai

import (
	"cmp"
	"encoding/json"
	"strings"
)

// reasoning gathers a model's thoughts, and the fields that its server wants back.
type reasoning struct {
	text strings.Builder // what the user may see
	// fields holds reasoning_content and reasoning, if they came.
	fields  map[string]*strings.Builder
	details []*detail
	extra   *json.RawMessage
	inline  inline
}

// A detail is an entry of reasoning_details. A stream sends its text in pieces
// and its signature last, and the signature is good only for the whole.
type detail struct {
	fields  map[string]json.RawMessage
	textKey string // "" for an entry that is opaque
	text    strings.Builder
}

// add returns the new piece of thought, and how many bytes it kept.
func (r *reasoning) add(delta *delta) (thought string, size int) {
	// Servers that use several fields put the same words in each.
	content, plain := r.addField("reasoning_content", delta.ReasoningContent), r.addField("reasoning", delta.Reasoning)
	size = len(content) + len(plain)
	var detailed strings.Builder
	for _, entry := range delta.ReasoningDetails {
		detailed.WriteString(r.addDetail(entry))
		size += len(entry)
	}
	r.extra = cmp.Or(delta.ExtraContent, r.extra)
	if chunk := delta.Content; chunk.thought != "" || chunk.signature != "" {
		r.inline = inline{Form: inChunks, Signature: cmp.Or(chunk.signature, r.inline.Signature)}
		size += len(chunk.thought)
	}
	thought = cmp.Or(content, plain, detailed.String(), string(delta.Content.thought))
	r.text.WriteString(thought)
	return thought, size
}

// addTagged takes in a piece of thought that came between tags.
func (r *reasoning) addTagged(thought string) {
	r.inline.Form = inTags
	r.text.WriteString(thought)
}

func (r *reasoning) addField(key string, piece *text) string {
	if piece == nil {
		return ""
	}
	if r.fields == nil {
		r.fields = map[string]*strings.Builder{}
	}
	if r.fields[key] == nil {
		r.fields[key] = &strings.Builder{}
	}
	r.fields[key].WriteString(string(*piece))
	return string(*piece)
}

func (r *reasoning) addDetail(entry json.RawMessage) (piece string) {
	next := &detail{}
	if json.Unmarshal(entry, &next.fields) != nil || len(next.fields) == 0 {
		return ""
	}
	switch string(next.fields["type"]) {
	case `"reasoning.text"`:
		next.textKey = "text"
	case `"reasoning.summary"`:
		next.textKey = "summary"
	}
	_ = json.Unmarshal(next.fields[next.textKey], &piece) // a piece may have no text
	if len(r.details) == 0 || !r.details[len(r.details)-1].absorb(next) {
		r.details = append(r.details, next)
	}
	r.details[len(r.details)-1].text.WriteString(piece)
	return piece
}

// absorb takes over the fields of next, if that continues d.
func (d *detail) absorb(next *detail) bool {
	if d.textKey == "" || d.textKey != next.textKey || isFilled(d.fields["signature"]) ||
		string(d.fields["index"]) != string(next.fields["index"]) {
		return false
	}
	for key, value := range next.fields {
		if isFilled(value) {
			d.fields[key] = value
		}
	}
	return true
}

func isFilled(value json.RawMessage) bool {
	return len(value) > 0 && string(value) != "null" && string(value) != `""`
}

// replay returns the fields to send back with the message, or nil. Thoughts
// between tags go back only with calls, where models need them to carry on.
func (r *reasoning) replay(hasCalls bool) json.RawMessage {
	fields := map[string]any{}
	for key, text := range r.fields {
		fields[key] = text.String()
	}
	var details []any
	for _, detail := range r.details {
		if detail.textKey != "" && detail.text.Len() > 0 {
			detail.fields[detail.textKey], _ = json.Marshal(detail.text.String())
		}
		details = append(details, detail.fields)
	}
	if details != nil {
		fields["reasoning_details"] = details
	}
	if len(fields) == 0 && r.extra == nil && (r.inline.Form == inChunks || r.inline.Form == inTags && hasCalls) {
		encoded, _ := json.Marshal(r.inline) // only strings
		return encoded
	}
	return replayOf(fields, r.extra)
}

// replayOf encodes fields with extra_content, or returns nil if there is nothing.
func replayOf(fields map[string]any, extra *json.RawMessage) json.RawMessage {
	if extra != nil {
		fields["extra_content"] = extra
	}
	if len(fields) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(fields) // all of it was JSON a moment ago
	return json.RawMessage(strings.ToValidUTF8(string(encoded), "\uFFFD"))
}
