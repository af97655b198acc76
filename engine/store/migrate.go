package store

import (
	"html"
	"strconv"
	"strings"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/tool"
)

// migrate brings an entry of format 1, whose line begins at offset, up to date. That
// format kept only the text for the model, so this is the one place that reads meaning
// out of it. It goes entry by entry, since a resumed log holds both formats.
func (e *Entry) migrate(offset int64) {
	if q := e.Queued; q != nil && q.Piped == 0 && strings.HasSuffix(q.Text, "\n</piped-input>") {
		_, piped, _ := strings.Cut(q.Text, "<piped-input>")
		q.Piped = len(piped)
	}
	message := e.Message
	if message == nil || message.Kind != "" {
		return
	}
	message.ID = offsetID(offset)
	switch {
	case message.Role == model.Assistant:
		message.Kind = model.Answer
	case message.Role == model.Tool:
		message.Kind = model.Result
		e.migrateResult()
	case e.Compaction != nil, strings.HasPrefix(message.Text, "<summary-of-earlier-conversation>"): // a fork's copy has no Compaction
		message.Kind = model.Summary
	case e.Origin == event.FromTask, e.Origin == event.FromContext:
		message.Kind = model.News
	default:
		message.Kind = model.Prompt
		e.migratePrompt()
	}
}

// offsetID names a message of format 1, which had no ID, by where its line begins.
func offsetID(offset int64) string { return "at" + strconv.FormatInt(offset, 10) }

func (e *Entry) migratePrompt() {
	if _, said, ok := unframe(e.Message.Text, "bundle-message"); ok && e.Origin == event.FromPlugin {
		e.Said = said
	}
	if command, output, ok := unframe(e.Message.Text, "user-shell"); ok && e.Origin == event.FromUser {
		e.Message.Kind, e.Shell = model.Shell, &Shell{command, output}
	}
}

func (e *Entry) migrateResult() {
	text := e.Message.Text
	switch e.Status {
	case tool.Denied:
		if reason, ok := strings.CutPrefix(text, "Denied: "); ok {
			e.Fault.Message, _, _ = strings.Cut(reason, "\nDo not try")
		}
	case tool.Failed:
		const start = "\nError: "
		if at := strings.LastIndex("\n"+text, start); at >= 0 {
			message, remedy, _ := strings.Cut(text[at+len(start)-1:], "\nhint: ")
			e.Fault = hint.Fault{Message: message, Hint: remedy}
		}
	}
}

// unframe returns the first attribute and the body of a text that is one frame with that tag.
func unframe(text, tag string) (attribute, body string, ok bool) {
	rest, opens := strings.CutPrefix(text, "<"+tag+" ")
	rest, closes := strings.CutSuffix(rest, "\n</"+tag+">")
	if !opens || !closes {
		return "", "", false
	}
	attributes, body, _ := strings.Cut(rest, "\n")
	_, attribute, _ = strings.Cut(attributes, `"`)
	attribute, _, _ = strings.Cut(attribute, `"`)
	return html.UnescapeString(attribute), body, true
}
