package plain

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"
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
	frame.WriteString(">\n")
	for text = strings.TrimRight(text, "\n"); ; {
		before, after, found := strings.Cut(text, "<")
		frame.WriteString(before)
		switch text = after; {
		case !found:
			frame.WriteString("\n</" + tag + ">")
			return frame.String()
		case namesTag(after, tag):
			frame.WriteString("&lt;")
		default:
			frame.WriteByte('<')
		}
	}
}

// namesTag reports whether a lenient reader could take text, after a <, to open or close tag.
func namesTag(text, tag string) bool {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return r == '/' || unicode.IsSpace(r) })
	for _, want := range tag {
		got, size := utf8.DecodeRuneInString(text)
		if !strings.EqualFold(string(got), string(want)) {
			return false
		}
		text = text[size:]
	}
	return true
}
