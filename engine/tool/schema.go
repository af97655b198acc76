package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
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

// ParseSchema compiles a user's JSON Schema, for a value of any type. It refuses an unknown
// keyword at the top, since JSON that is no schema at all would let every value pass.
func ParseSchema(source []byte) (*Schema, error) {
	c, err := compile(source)
	if err != nil {
		return nil, err
	}
	if _, ok := c.tree.(map[string]any); !ok {
		return nil, errors.New("it must be an object")
	}
	for _, keyword := range slices.Sorted(maps.Keys(c.Schema().Extra)) {
		if !strings.HasPrefix(keyword, "x-") {
			return nil, fmt.Errorf("%q is not a keyword", plain.Clip(keyword, maxQuoted))
		}
	}
	if err := checkTypes(c.Schema()); err != nil {
		return nil, err
	}
	draft, err := (&jsonschema.Schema{Schema: c.Schema().Schema}).Resolve(nil)
	if err == nil {
		err = draft.Validate(nil) // which fails only for a draft that the validator lacks
	}
	if err != nil {
		return nil, err
	}
	return &Schema{source: source, resolve: func() (compiled, error) { return c, nil }}, nil
}

// checkTypes finds a misspelt type, which no value could have.
func checkTypes(schema *jsonschema.Schema) error {
	if schema == nil {
		return nil
	}
	known := []string{"string", "integer", "number", "boolean", "array", "object", "null"}
	for _, name := range append([]string{schema.Type}, schema.Types...) {
		if name != "" && !slices.Contains(known, name) {
			return fmt.Errorf("%q is not a type; the types are %s", plain.Clip(name, maxQuoted), strings.Join(known, ", "))
		}
	}
	inner := slices.Concat([]*jsonschema.Schema{schema.Items}, schema.AnyOf, schema.OneOf, schema.AllOf)
	for _, named := range []map[string]*jsonschema.Schema{schema.Properties, schema.Defs, schema.Definitions} {
		inner = slices.AppendSeq(inner, maps.Values(named))
	}
	for _, schema := range inner {
		if err := checkTypes(schema); err != nil {
			return err
		}
	}
	return nil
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
	if err = resolved.check(given); err == nil {
		return given, nil
	}
	value, ok := decodeExactly(string(given))
	if !ok || errors.Is(err, errTooComplex) {
		return nil, err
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
