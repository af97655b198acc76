package plain

import (
	"html"
	"regexp"
	"strings"
)

// Frame wraps text in <tag name="value" …> and </tag> for a model to read.
// attributes alternates names and values. Nothing in text or a value can close
// the frame or open another of its kind.
func Frame(tag, text string, attributes ...string) string {
	var frame strings.Builder
	frame.WriteString("<" + tag)
	for i := 0; i+1 < len(attributes); i += 2 {
		frame.WriteString(" " + attributes[i] + `="` + html.EscapeString(Line(attributes[i+1], 4096)) + `"`)
	}
	if strings.Contains(text, "<") {
		text = regexp.MustCompile(`(?i)<(\s*/?\s*`+regexp.QuoteMeta(tag)+`)`).ReplaceAllString(text, "&lt;$1")
	}
	frame.WriteString(">\n" + strings.TrimRight(text, "\n") + "\n</" + tag + ">")
	return frame.String()
}
