package gitconfig

import (
	"errors"
	"strings"
)

// An Entry is one setting as a file gives it.
type Entry struct {
	// Section and Name are in lower case. Subsection keeps its case.
	Section, Subsection, Name string
	// Value is "true" for a name that stands alone.
	Value string
	// Start and End are its place in the file, without the line's end.
	Start, End int
}

// Key is the entry's name as git config takes it.
func (e Entry) Key() string {
	if e.Subsection == "" {
		return e.Section + "." + e.Name
	}
	return e.Section + "." + e.Subsection + "." + e.Name
}

// Includes reports whether the entry's value names another file of settings.
func (e Entry) Includes() bool {
	return e.Name == "path" && (e.Section == "include" || e.Section == "includeif")
}

// Text returns the entry under its own header, to be added to the end of a file.
func (e Entry) Text() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	header := e.Section
	if e.Subsection != "" {
		header += ` "` + quote.Replace(e.Subsection) + `"`
	}
	return "[" + header + "]\n\t" + e.Name + ` = "` + quote.Replace(e.Value) + "\"\n"
}

// ErrSyntax is the error for a file that git would refuse.
var ErrSyntax = errors.New("not in git's format for settings")

// Parse reads a file of settings as git does. With an error, it returns the entries before it.
func Parse(text string) ([]Entry, error) {
	p := parser{text: text, at: len(text) - len(strings.TrimPrefix(text, "\uFEFF"))}
	var entries []Entry
	var current Entry
	for ok := true; p.at < len(text); {
		switch c := p.next(); {
		case c == '\n' || isSpace(c):
		case c == '#' || c == ';':
			p.skipLine()
		case c == '[':
			current.Section, current.Subsection, ok = p.header()
		case isLetter(c):
			p.at--
			current.Start = p.at
			current.Name = p.name("")
			if current.Value, ok = p.value(); ok {
				current.End = p.at
				entries = append(entries, current)
			}
		default:
			ok = false
		}
		if !ok {
			return entries, ErrSyntax
		}
	}
	return entries, nil
}

type parser struct {
	text string
	at   int
}

// peek gives a newline for CRLF, and at the end of the text.
func (p *parser) peek() byte {
	if p.at == len(p.text) || strings.HasPrefix(p.text[p.at:], "\r\n") {
		return '\n'
	}
	return p.text[p.at]
}

func (p *parser) next() byte {
	c := p.peek()
	if strings.HasPrefix(p.text[p.at:], "\r\n") {
		p.at++
	}
	p.at = min(p.at+1, len(p.text))
	return c
}

func (p *parser) skipLine() {
	for p.peek() != '\n' {
		p.at++
	}
}

func (p *parser) skipSpace() {
	for isSpace(p.peek()) {
		p.at++
	}
}

// name reads letters, digits, dashes and the characters in more.
func (p *parser) name(more string) string {
	start := p.at
	for c := p.peek(); isLetter(c) || strings.IndexByte("0123456789-"+more, c) >= 0; c = p.peek() {
		p.at++
	}
	return strings.ToLower(p.text[start:p.at])
}

// header reads the rest of [section], [section "subsection"] or the older [section.subsection].
func (p *parser) header() (section, subsection string, ok bool) {
	section, subsection, dotted := strings.Cut(p.name("."), ".")
	if p.peek() == ']' {
		return section, subsection, p.next() == ']'
	}
	if p.skipSpace(); p.next() != '"' {
		return "", "", false
	}
	quoted := []byte(subsection)
	if dotted {
		quoted = append(quoted, '.')
	}
	for c := p.next(); c != '"'; c = p.next() {
		if c == '\\' {
			c = p.next()
		}
		if c == '\n' || c == 0 { // git would cut the key short at a NUL
			return "", "", false
		}
		quoted = append(quoted, c)
	}
	return section, string(quoted), p.next() == ']'
}

// value reads from the end of a name to the end of its last line.
func (p *parser) value() (value string, ok bool) {
	if p.skipSpace(); p.peek() == '\n' {
		return "true", true
	} else if p.next() != '=' {
		return "", false
	}
	var out []byte
	quoted, kept := false, 0
	for p.peek() != '\n' {
		switch c := p.next(); {
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
			continue
		case !quoted && isSpace(c):
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			escaped := p.next()
			if i := strings.IndexByte(`ntb\"`, escaped); i >= 0 {
				out = append(out, "\n\t\b\\\""[i])
			} else if escaped != '\n' {
				return "", false
			}
		default:
			out = append(out, c)
		}
		kept = len(out)
	}
	value, _, _ = strings.Cut(string(out[:kept]), "\x00")
	return value, !quoted
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
