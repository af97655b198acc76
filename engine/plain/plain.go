// Package plain turns bytes from files, commands, models and bundles into text
// that is safe to hand to a terminal or a model.
package plain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Clean returns s as a terminal would finally show it: valid UTF-8, without
// escape sequences or control characters but newline and tab, and with only
// the last drawing of a line that carriage returns overwrite.
func Clean(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if !strings.ContainsFunc(s, isControl) {
		return s
	}
	// Line by line, so that an unterminated sequence swallows one line at most.
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		line = strings.TrimRight(ansi.Strip(line), "\r")
		lines[i] = strings.Map(dropControl, line[strings.LastIndexByte(line, '\r')+1:])
	}
	return strings.Join(lines, "\n")
}

// Line returns s cleaned and folded onto one line of at most limit bytes, plus
// an ellipsis if it was cut.
func Line(s string, limit int) string {
	return Clip(strings.Join(strings.Fields(Clean(s)), " "), limit)
}

// Visible spells out control and formatting characters where Clean would drop
// them. Use it for text that the user is asked to approve, where nothing may hide.
func Visible(s string) string {
	var out strings.Builder
	for _, r := range s {
		if isControl(r) || unicode.Is(unicode.Cf, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// VisibleLine is Visible that also spells out tabs and line breaks, so that s
// cannot pose as another line or column.
func VisibleLine(s string) string {
	if s = Visible(s); !strings.ContainsAny(s, "\n\t\u2028\u2029") {
		return s
	}
	return strings.NewReplacer("\n", `\n`, "\t", `\t`, "\u2028", `\u2028`, "\u2029", `\u2029`).Replace(s)
}

// ShellQuote returns s in single quotes, as one word that a shell takes literally.
func ShellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// Clip returns s, or its first limit bytes and an ellipsis.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return Head(s, limit) + "…"
}

// Head returns at most the first limit bytes of s, splitting no character.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

// Tail returns at most the last limit bytes of s, splitting no character.
func Tail(s string, limit int) string {
	start := max(len(s)-limit, 0)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

func dropControl(r rune) rune {
	if isControl(r) {
		return -1
	}
	return r
}
