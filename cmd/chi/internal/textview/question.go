package textview

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"chi/engine/event"
	"chi/engine/plain"
)

// maxDiffLines is how much of a diff a question shows.
const maxDiffLines = 200

// Question words a question with its numbered options.
func Question(question event.Question) string {
	lines := []string{"? " + asker(question) + hang(strings.TrimSpace(question.Header+"\n"+question.Text))}
	if question.Approval != nil {
		lines = approval(question.Approval)
	}
	if question.Delegate != "" {
		lines[0] += " (asked in the delegate " + question.Delegate + ")"
	}
	if question.TimeoutMs > 0 {
		lines[0] += fmt.Sprintf(" (open for %s)", time.Duration(question.TimeoutMs)*time.Millisecond)
	}
	for i, option := range question.Options {
		lines = append(lines, fmt.Sprintf("  %d) %s", i+1, plain.Visible(option)))
	}
	return strings.Join(lines, "\n")
}

// approval hides nothing of what would run.
func approval(a *event.Approval) []string {
	field := func(name, value string) string {
		return fmt.Sprintf("  %-7s %s", name+":", strings.ReplaceAll(plain.Visible(value), "\n", "\n        | "))
	}
	call, rule := cmp.Or(a.Command, string(a.Args)), a.Rule
	if a.Diff != "" {
		call = plain.Clip(call, 200) // the diff says the rest
	}
	if a.Protected {
		rule += " (protected)"
	}
	lines := []string{"? " + plain.VisibleLine(a.Title()), field("call", call), field("folder", a.Folder), field("reason", a.Reason), field("rule", rule)}
	for _, also := range a.Also {
		lines = append(lines, field("also", also))
	}
	if a.Diff != "" {
		diff := strings.Split(strings.TrimRight(plain.Visible(strings.ReplaceAll(a.Diff, "\r\n", "\n")), "\n"), "\n")
		if more := len(diff) - maxDiffLines; more > 0 {
			diff = append(diff[:maxDiffLines], fmt.Sprintf("… and %d more lines", more))
		}
		lines = append(lines, indent("  │ ", strings.Join(diff, "\n")))
	}
	return lines
}
