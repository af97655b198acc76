package answer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/tool"
)

const maxSchemaBytes = 256 << 10

// A Format is a JSON Schema for a turn's answer. It is safe for concurrent use.
type Format struct{ schema *tool.Schema }

// ReadFormat reads a JSON Schema from a file or, as in <(…), a pipe.
func ReadFormat(path string) (*Format, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSchemaBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSchemaBytes {
		return nil, fmt.Errorf("%s is %w: the limit is %s", path, disk.ErrTooLarge, disk.Size(maxSchemaBytes))
	}
	text, err := plain.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	format, err := ParseFormat(text)
	if err != nil {
		return nil, hint.With(fmt.Errorf("%s: %w", path, err),
			`write a JSON Schema of draft 2020-12 or 07, such as {"type": "object", "required": ["ok"], "properties": {"ok": {"type": "boolean"}}}`)
	}
	return format, nil
}

// ParseFormat compiles a JSON Schema.
func ParseFormat(text string) (*Format, error) {
	source, err := compact(text)
	if err != nil {
		return nil, err
	}
	schema, err := tool.ParseSchema(source)
	if err != nil {
		return nil, fmt.Errorf("not a JSON Schema that can be used: %w", err)
	}
	return &Format{schema}, nil
}

// Instruction tells the model of the format.
func (f *Format) Instruction() string {
	return "A program will read your final answer. Do the task first. Then answer with one JSON value that fits this schema, and no other text.\n" + f.frame()
}

func (f *Format) frame() string { return plain.Frame("answer-schema", string(f.schema.JSON())) }

// extract returns, on one line, the JSON that text is or that its only code block holds.
func (f *Format) extract(text string) (string, error) {
	value, err := compact(text)
	if parts := strings.Split("\n"+text, "\n```"); err != nil && len(parts) == 3 {
		_, code, _ := strings.Cut(parts[1], "\n")
		value, err = compact(code)
	}
	if err == nil {
		value, err = f.schema.Check(value)
	}
	return escapeControls(string(value)), err
}

// escapeControls spells out the control characters that JSON lets a string hold, which a front end would drop.
func escapeControls(value string) string {
	var escaped strings.Builder
	for _, r := range value {
		if unicode.IsControl(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// compact takes the spaces out of JSON.
func compact(text string) ([]byte, error) {
	var value json.RawMessage
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &value)); bad {
		return nil, fmt.Errorf("it is not JSON: line %d: %w", 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), syntax)
	}
	var line bytes.Buffer
	err := json.Compact(&line, value)
	return line.Bytes(), err
}
