package watch

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"chi/engine/hint"
	"chi/engine/plain"
)

// A jsonPath is the keys and indexes that lead to a value. A nil one leads nowhere.
type jsonPath []string

// parsePath reads a path such as $.server.ports[0] or labels["a.b"].
func parsePath(text string) (jsonPath, error) {
	step := regexp.MustCompile(`^(?:\.([^.\[\]*]+)|\[(\d+)\]|\["([^"]+)"\]|\['([^']+)'\])`)
	rest := text
	if text == "$" || strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$[") {
		rest = text[1:]
	} else if text[0] != '.' && text[0] != '[' {
		rest = "." + text
	}
	path := jsonPath{}
	for rest != "" {
		match := step.FindStringSubmatch(rest)
		if match == nil {
			return nil, hint.With(fmt.Errorf("%q is not a JSON path", plain.Clip(text, 100)), "use keys and indexes only, such as $.server.ports[0]")
		}
		path, rest = append(path, strings.Join(match[1:], "")), rest[len(match[0]):]
	}
	return path, nil
}

func (p jsonPath) existsIn(document found) bool {
	value := document.value
	for _, step := range p {
		exists := false
		switch parent := value.(type) {
		case map[string]any:
			value, exists = parent[step]
		case []any:
			if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(parent) {
				value, exists = parent[index], true
			}
		}
		if !exists {
			return false
		}
	}
	return p != nil
}

// found is a JSON object or array in the output.
type found struct {
	value any
	end   int // in the text that was scanned
}

// A document collects indented JSON, from a line that starts with an opening
// bracket to one that starts with a closing bracket.
type document struct{ text []byte }

// scan returns the values that end in the whole lines or the unfinished one.
func (d *document) scan(lines, unfinished string) (values []found) {
	end := 0
	look := func(line string) {
		end += len(line)
		for _, candidate := range d.candidates(strings.TrimRight(line, " \t\n")) {
			var value any
			if json.Unmarshal([]byte(candidate), &value) == nil {
				values = append(values, found{value, end})
				return
			}
		}
	}
	for line := range strings.Lines(lines) {
		look(line)
		d.add(line)
	}
	look(unfinished)
	return values
}

// candidates returns the texts that end with line, and may be JSON.
func (d *document) candidates(line string) []string {
	switch {
	case !strings.HasSuffix(line, "}") && !strings.HasSuffix(line, "]"):
		return nil
	case closes(line):
		return []string{string(d.text) + line}
	case len(d.text) > 0 && (line[0] == ' ' || line[0] == '\t'):
		return nil // a part of the document
	}
	if brace := strings.IndexByte(line, '{'); brace > 0 {
		return []string{line, line[brace:]} // after a logger's prefix
	}
	return []string{line}
}

func (d *document) add(line string) {
	opens, indented := line[0] == '{' || line[0] == '[', strings.ContainsRune(" \t\n\"", rune(line[0]))
	switch {
	case opens && !json.Valid([]byte(line)):
		d.text = append(d.text[:0], line...)
	case indented && len(d.text) > 0 && len(d.text) < maxLine:
		d.text = append(d.text, line...)
	default:
		d.text = d.text[:0]
	}
}

func closes(line string) bool { return line[0] == '}' || line[0] == ']' }
