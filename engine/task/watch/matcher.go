package watch

import (
	"slices"
	"strings"

	"chi/engine/plain"
)

const (
	// lookBack is how much of the earlier lines a match may reach into.
	lookBack = 4 << 10
	// maxLine is the longest line, and the largest JSON document, that is seen whole.
	maxLine = 256 << 10
	// cutMark stands for text that was dropped, so that ^ does not match there.
	cutMark = "\x00"
)

// A Matcher follows one command's output, in bounded memory. It sees the text
// without escape sequences, and takes a carriage return for the end of a line.
// It is for one goroutine at a time, and is spent once it has given a Verdict.
type Matcher struct {
	rules    []rule // failures first, so that they win a tie
	earlier  string // the last whole lines, cleaned
	line     string // the unfinished line, raw, since it may end inside a character or a sequence
	afterCR  bool
	document document
}

// Add takes the next piece of output. It returns nil if that decides nothing.
func (m *Matcher) Add(output []byte) *Verdict {
	raw := m.line + m.withNewlines(string(output))
	whole := strings.LastIndexByte(raw, '\n') + 1
	lines, line := plain.Clean(raw[:whole]), plain.Clean(raw[whole:])
	verdict := m.first(lines, line, true)

	m.earlier, m.line = m.earlier+lines, raw[whole:]
	if len(m.earlier) > lookBack {
		m.earlier = cutMark + plain.Tail(m.earlier, lookBack)
	}
	if len(m.line) > maxLine {
		m.earlier, m.line = cutMark, plain.Tail(m.line, lookBack)
	}
	return verdict
}

// End takes the end of the output, and the exit code, which is -1 if there is none.
func (m *Matcher) End(code int) *Verdict {
	if verdict := m.first("", plain.Clean(m.line), false); verdict != nil {
		return verdict
	}
	if i := slices.IndexFunc(m.rules, func(r rule) bool { return r.ExitCode != nil && *r.ExitCode == code }); i >= 0 {
		return &m.rules[i].Verdict
	}
	return nil
}

func (m *Matcher) withNewlines(piece string) string {
	endsInCR := strings.HasSuffix(piece, "\r")
	if m.afterCR {
		piece = strings.TrimPrefix(piece, "\n")
	}
	m.afterCR = endsInCR
	return strings.ReplaceAll(strings.ReplaceAll(piece, "\r\n", "\n"), "\r", "\n")
}

// first returns the rule that is met on the earliest line.
func (m *Matcher) first(lines, line string, more bool) *Verdict {
	text := m.earlier + lines + line
	if !more {
		text = strings.TrimSuffix(text, "\n")
	}
	var values []found
	if slices.ContainsFunc(m.rules, func(r rule) bool { return r.path != nil }) {
		values = m.document.scan(lines, line)
	}
	var verdict *Verdict
	earliest := 0
	for i := range m.rules {
		rule, at := &m.rules[i], -1
		if rule.pattern != nil {
			at = rule.find(text, more)
		} else if j := slices.IndexFunc(values, rule.path.existsIn); j >= 0 {
			at = len(m.earlier) + values[j].end
		}
		if at < 0 {
			continue
		}
		if number := strings.Count(text[:max(min(at, len(text))-1, 0)], "\n"); verdict == nil || number < earliest {
			verdict, earliest = &rule.Verdict, number
		}
	}
	return verdict
}

// find returns where the first match ends, or -1. If more may come, a match has
// to hold whether or not the line goes on: `port 80$` is not met by the first
// part of "port 8080".
func (r *rule) find(text string, more bool) int {
	match := r.pattern.FindStringIndex(text)
	if match == nil || more && match[1] == len(text) && !r.pattern.MatchString(text+"_") {
		return -1
	}
	return match[1]
}
