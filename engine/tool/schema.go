package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"chi/engine/plain"
)

// A Schema describes JSON that a model writes, such as a tool's arguments. It is safe for concurrent use.
type Schema struct {
	source  json.RawMessage
	resolve func() (compiled, error)
	ignored []string
}

type compiled struct {
	*jsonschema.Resolved
	tree any // the source, decoded
}

// NewSchema wraps the JSON Schema of an object. It is compiled on first use,
// so that a tool which is never called costs nothing.
func NewSchema(source string) *Schema {
	return &Schema{source: json.RawMessage(source), resolve: sync.OnceValues(func() (compiled, error) {
		c, err := compile([]byte(source))
		if err == nil && c.Schema().Type != "object" {
			err = errors.New(`its type must be "object"`)
		}
		return c, err
	})}
}

// ParseSchema compiles the JSON Schema of a value of any type.
func ParseSchema(source []byte) (*Schema, error) {
	c, err := compile(source)
	if err != nil {
		return nil, err
	}
	return &Schema{source: source, resolve: func() (compiled, error) { return c, nil }}, nil
}

func compile(source []byte) (c compiled, err error) {
	if err := json.Unmarshal(source, &c.tree); err != nil {
		return c, err
	}
	if err := checkShape(c.tree, 0); err != nil {
		return c, err
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(source, &schema); err != nil {
		return c, err
	}
	if c.Resolved, err = schema.Resolve(nil); err != nil {
		return c, err
	}
	return c, checkEffort(c.tree, nil)
}

// Ignoring returns a schema that drops the named arguments, which s does not have, instead of refusing them.
// They must be remarks, whose loss cannot change what a call means.
func (s *Schema) Ignoring(names ...string) *Schema {
	return &Schema{source: s.source, resolve: s.resolve, ignored: names}
}

// Remarks are the arguments in which other agents' shell tools take a note on the command, so that models add them by habit.
func Remarks() []string { return []string{"description", "explanation"} }

// JSON returns the schema as it was given.
func (s *Schema) JSON() json.RawMessage { return s.source }

// Err reports whether the schema itself is invalid.
func (s *Schema) Err() error {
	_, err := s.resolve()
	return err
}

// Check returns JSON that fits the schema: given itself if that does, or else
// given with the slips put right whose meaning is plain, such as "3" for 3 or
// file_path for path. Only what it returns may be judged or run.
func (s *Schema) Check(given json.RawMessage) (json.RawMessage, error) {
	resolved, err := s.resolve()
	if err != nil {
		return nil, fmt.Errorf("the schema is invalid: %w", err)
	}
	if resolved.check(given) == nil {
		return given, nil
	}
	value, ok := decodeExactly(string(given))
	if !ok {
		return nil, resolved.check(given)
	}
	if object, ok := value.(map[string]any); ok {
		for _, name := range s.ignored {
			delete(object, name)
		}
	}
	mended, err := plain.JSONLine(coerce(value, resolved.Schema(), resolved.Schema()))
	if err == nil {
		err = resolved.check(mended)
	}
	if err != nil {
		return nil, err
	}
	return bytes.TrimSpace(mended), nil
}

func (c compiled) check(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	if err := checkEffort(c.tree, value); err != nil {
		return fmt.Errorf("the schema cannot be applied: %w", err)
	}
	if err := c.Validate(value); err != nil {
		return errors.New(explain(value, c.Schema(), err))
	}
	return nil
}
