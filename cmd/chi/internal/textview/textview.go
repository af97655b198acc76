// Package textview words events as lines of plain text. All that it returns is
// safe for a terminal, and a bundle's notices and cards always carry its name.
package textview

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/tool"
)

func indent(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+prefix)
}

// hang indents every line of text but the first.
func hang(text string) string { return indent("  ", plain.Clean(text))[2:] }

// Model names a session's model, and says if it is scripted.
func Model(start event.SessionStart) string {
	if start.Scripted {
		return plain.Line(start.Model, 500) + " (scripted: the answers come from that file, not from a model)"
	}
	return plain.Line(start.Model, 500)
}

func notice(notice event.Notice) string {
	source := "chi: "
	if notice.Bundle != "" {
		source = "[" + notice.Bundle + "] "
	}
	return source + levelPrefix(notice.Level) + hang(notice.Text)
}

func levelPrefix(level event.Level) string {
	return map[event.Level]string{event.Warn: "warning: ", event.Error: "error: "}[level]
}

func card(card event.Card) string {
	lines := []string{"┌ [" + card.Bundle + "] " + levelPrefix(card.Level) + card.Title}
	if card.Body != "" {
		lines = append(lines, indent("│ ", card.Body))
	}
	for _, action := range card.Actions {
		lines = append(lines, "│ → "+action.Label+": "+action.Command)
	}
	return strings.Join(append(lines, "└"), "\n")
}

// widget words each version of a widget, and not its removal.
func widget(widget event.Widget) string {
	if widget.Markdown == "" {
		return ""
	}
	return "[" + widget.Bundle + "] widget " + plain.Line(widget.ID, 64) + ":\n" + indent("│ ", plain.Clean(widget.Markdown))
}

func draft(draft event.Draft) string {
	if draft.Text == "" {
		return ""
	}
	return "[" + draft.Bundle + "] draft, not sent: " + hang(draft.Text)
}

// toolCall words a finished call on one line, and below it why the call failed, if it did.
func toolCall(call event.ToolEnd) string {
	line := fmt.Sprintf("%d. %s %s %d ms %s", call.Index, plain.Line(call.Name, 64), call.Status, call.DurationMs, plain.Line(cmp.Or(call.Summary, string(call.Args)), 160))
	var images strings.Builder
	for _, image := range call.Images {
		fmt.Fprintf(&images, " [%s]", plain.Line(image.MediaType, 20))
	}
	line += images.String()
	if note := call.Note(); note != "" {
		line += " (" + note + ")"
	}
	if why := Refusal(call); why != "" {
		line += "\n" + indent("   ", plain.Clean(plain.Clip(why, 1000)))
	}
	return line
}

// Refusal says why a call was denied or failed, or returns "". The text is not cleaned.
func Refusal(call event.ToolEnd) string {
	label := map[tool.Status]string{tool.Denied: "Denied: ", tool.Failed: "Error: "}[call.Status]
	switch {
	case label == "":
		return ""
	case call.Fault.Message == "": // a handler replaced the result
		return plain.Tail(call.Result, 1000)
	}
	return label + call.Fault.Text()
}

func retry(retry event.Retry) string {
	wait := (time.Duration(retry.WaitMs) * time.Millisecond).Round(100 * time.Millisecond)
	return fmt.Sprintf("chi: attempt %d failed, trying again in %s: %s", retry.Attempt, wait, plain.Line(retry.Reason, 300))
}

func outcome(question event.Question, end event.QuestionEnd) string {
	outcome := string(end.Outcome)
	switch end.Outcome {
	case event.Unanswered:
		outcome = "nobody could answer"
	case event.Answered:
		outcome = "answered: " + Answer(question, end.Answer)
	}
	return "? " + asker(question) + plain.Line(question.Text, 500) + " → " + outcome
}

// Answer words an answer on one line: the options that it picks, and its free text.
func Answer(question event.Question, answer event.Answer) string {
	var parts []string
	for _, index := range answer.Selected {
		if index < len(question.Options) && (question.Multi || answer.Freeform == "") {
			parts = append(parts, plain.VisibleLine(question.Options[index]))
		}
	}
	if answer.Freeform != "" {
		parts = append(parts, plain.Line(answer.Freeform, 300))
	}
	return strings.Join(parts, ", ")
}

func asker(question event.Question) string {
	if question.Bundle == "" {
		return ""
	}
	return "[" + question.Bundle + "] "
}

// Failure words an error, if there is one. Its later lines may be a bundle's or
// a program's, so they are indented, all but a hint, and cannot pass for chi's next words.
func Failure(fault hint.Fault) string {
	if fault.Message == "" {
		return ""
	}
	fault.Message, fault.Hint = hang(fault.Message), hang(fault.Hint)
	return "chi: " + fault.Text()
}

// CommandText indents what a /command returned, for a place where it stands among chi's own words.
func CommandText(text string) string {
	if text = strings.TrimRight(plain.Clean(text), "\n"); text == "" {
		return ""
	}
	return indent("  ", text)
}

// Cost words a cost: $0.0123, ~$0.0123 if it is an estimate, or unknown.
func Cost(usage model.Usage) string {
	switch {
	case usage.Cost == nil:
		return "unknown"
	case usage.Estimated:
		return fmt.Sprintf("~$%.4f", *usage.Cost)
	}
	return fmt.Sprintf("$%.4f", *usage.Cost)
}
