package secret

import (
	"bytes"
	"cmp"
	"io"
	"net/url"
	"slices"
	"strings"

	"chi/engine/plain"
)

// MaskStart is how every mask begins.
const MaskStart = "[masked:"

// Mask is what stands in place of the secret.
func (s Secret) Mask() string { return MaskStart + s.Name + "]" }

// A Masker replaces secrets by their masks. It never changes, and its zero value masks nothing.
type Masker struct {
	// spellings holds each way in which a secret may be written. None holds a line break.
	spellings []Secret
}

// With returns a Masker that knows secrets too, but for those so short or
// common that ordinary text would be garbled.
func (m Masker) With(secrets ...Secret) Masker {
	known := make(map[string]bool, len(m.spellings))
	for _, spelling := range m.spellings {
		known[spelling.Value] = true
	}
	m.spellings = slices.Clip(m.spellings)
	for _, s := range secrets {
		for _, value := range spell(s.Value) {
			if !known[value] {
				known[value], m.spellings = true, append(m.spellings, Secret{s.Name, value})
			}
		}
	}
	return m
}

// spell returns value as it is, in JSON and in a URL. A value of several lines
// is taken line by line, since programs indent, number and filter lines.
func spell(value string) []string {
	var spellings []string
	lines := strings.FieldsFunc(strings.ReplaceAll(value, `\n`, "\n"), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) > 1 {
		// Such lines as -----BEGIN PRIVATE KEY----- and "type": "service_account" are in every key.
		lines = slices.DeleteFunc(lines, func(line string) bool {
			return strings.Contains(line, "-----") || !strings.ContainsAny(line, "0123456789+")
		})
		if !strings.ContainsAny(value, "\r\n") {
			lines = append(lines, value)
		}
	}
	for _, line := range lines {
		if line = strings.TrimSpace(line); isDistinctive(line) {
			quoted, _ := plain.JSONLine(line) // a string always encodes
			spellings = append(spellings, line, string(quoted[1:len(quoted)-2]), url.QueryEscape(line))
		}
	}
	return spellings
}

// A span is where a secret stands in a text.
type span struct {
	start, end int
	secret     Secret
}

// find returns the spans in order. Those that overlap are joined.
func (m Masker) find(text string) []span {
	var spans []span
	for _, s := range m.spellings {
		for from := 0; ; {
			at := strings.Index(text[from:], s.Value)
			if at < 0 {
				break
			}
			from += at + len(s.Value)
			spans = append(spans, span{from - len(s.Value), from, s})
		}
	}
	// Where chi has cut a line short, the start of a secret may be left.
	for from := 0; len(m.spellings) > 0; from += len("…") {
		at := strings.Index(text[from:], "…")
		if at < 0 {
			break
		}
		from += at
		before := strings.TrimSuffix(text[:from], "[")
		if length, s := m.unfinished(before); length >= minLength {
			spans = append(spans, span{len(before) - length, len(before), s})
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	joined := spans[:0]
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.start < joined[last].end {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// unfinished returns the length of the longest end of text with which a secret starts and goes on.
func (m Masker) unfinished(text string) (length int, of Secret) {
	for _, s := range m.spellings {
		end := text[max(len(text)-len(s.Value)+1, 0):]
		for len(end) > length {
			at := strings.IndexByte(end, s.Value[0])
			if at < 0 {
				break
			}
			if end = end[at:]; len(end) > length && strings.HasPrefix(s.Value, end) {
				length, of = len(end), s
			}
			end = end[1:]
		}
	}
	return length, of
}

// Mask returns text with a mask in place of each secret.
func (m Masker) Mask(text string) string {
	text = m.replace(text)
	if len(m.spellings) == 0 || !strings.Contains(text, "\x1b") {
		return text
	}
	// Colours may stand inside a secret, as they do around grep's matches. Such a line loses them.
	var masked strings.Builder
	for line := range strings.Lines(text) {
		if clean := plain.Clean(line); clean != line && len(m.find(clean)) > 0 {
			line = m.replace(clean)
		}
		masked.WriteString(line)
	}
	return masked.String()
}

func (m Masker) replace(text string) string {
	spans := m.find(text)
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, s := range spans {
		masked.WriteString(text[done:s.start])
		masked.WriteString(s.secret.Mask())
		done = s.end
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// Settled returns how much of text can be masked now, whatever follows it.
func (m Masker) Settled(text string) int {
	line := strings.LastIndexByte(text, '\n') + 1
	length, _ := m.unfinished(text[line:])
	settled := len(text) - length
	if length > 0 {
		for _, s := range m.find(text[line:]) {
			if line+s.start < settled && settled < line+s.end {
				return line + s.start
			}
		}
	}
	return settled
}

// MasksIn returns the secrets whose masks text holds, in each of their spellings.
func (m Masker) MasksIn(text string) []Secret {
	return slices.DeleteFunc(slices.Clone(m.spellings), func(s Secret) bool { return !strings.Contains(text, s.Mask()) })
}

// maxHeld bounds what a Writer holds back, which only overlapping secrets without end could reach.
const maxHeld = 1 << 20

// A Writer masks a stream. It holds back only an end that may be the start of a secret.
type Writer struct {
	to     io.Writer
	masker func() Masker
	held   bytes.Buffer
}

// NewWriter returns a Writer that asks for the masker at each write. It must be flushed.
func NewWriter(to io.Writer, masker func() Masker) *Writer { return &Writer{to: to, masker: masker} }

func (w *Writer) Write(p []byte) (int, error) {
	masker := w.masker()
	if len(masker.spellings) == 0 {
		return w.to.Write(p)
	}
	w.held.Write(p)
	text := w.held.String()
	if settled := masker.Settled(text); len(text)-settled < maxHeld {
		text = text[:settled]
	}
	return len(p), w.pass(masker, text)
}

// Flush writes what was held back.
func (w *Writer) Flush() error { return w.pass(w.masker(), w.held.String()) }

func (w *Writer) pass(masker Masker, text string) error {
	if text == "" {
		return nil
	}
	w.held.Next(len(text))
	_, err := io.WriteString(w.to, masker.Mask(text))
	return err
}
