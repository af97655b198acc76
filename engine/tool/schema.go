package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"chi/engine/plain"
)

// A Schema describes a tool's arguments. It is safe for concurrent use.
type Schema struct {
	source  json.RawMessage
	resolve func() (compiled, error)
}

type compiled struct {
	*jsonschema.Resolved
	tree any // the source, decoded
}

// NewSchema wraps the JSON Schema of an object. It is compiled on first use,
// so that a tool which is never called costs nothing.
func NewSchema(source string) *Schema {
	return &Schema{source: json.RawMessage(source), resolve: sync.OnceValues(func() (compiled, error) { return compile([]byte(source)) })}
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
	if schema.Type != "object" {
		return c, errors.New(`its type must be "object"`)
	}
	if c.Resolved, err = schema.Resolve(nil); err != nil {
		return c, err
	}
	return c, checkEffort(c.tree, nil)
}

// JSON returns the schema as it was given.
func (s *Schema) JSON() json.RawMessage { return s.source }

// Err reports whether the schema itself is invalid.
func (s *Schema) Err() error {
	_, err := s.resolve()
	return err
}

// Check validates args, a JSON object, and returns them with the slips that
// models make put right: scalars of the wrong type are converted, and null for
// an optional property is dropped. Arguments without slips are returned as given.
func (s *Schema) Check(args json.RawMessage) (json.RawMessage, error) {
	resolved, err := s.resolve()
	if err != nil {
		return nil, fmt.Errorf("the tool's schema is invalid: %w", err)
	}
	var value any
	if err := json.Unmarshal(args, &value); err != nil {
		return nil, err
	}
	if err := checkEffort(resolved.tree, value); err != nil {
		return nil, fmt.Errorf("the tool's schema cannot be applied to them: %w", err)
	}
	if resolved.Validate(value) == nil {
		return args, nil
	}
	value = coerce(value, resolved.Schema(), resolved.Schema(), 0)
	if err := resolved.Validate(value); err != nil {
		return nil, errors.New(tidy(err.Error()))
	}
	return json.Marshal(value)
}

// tidy reduces the validator's trail of schema pointers to the last property.
func tidy(message string) string {
	message = regexp.MustCompile(`^(validating \S+: )*validating \S*/properties/([^/:]+)\S*: `).ReplaceAllString(message, "$2: ")
	message = regexp.MustCompile(`validating \S+: `).ReplaceAllString(message, "")
	const keep = 200 // the message quotes the value, which may be a whole file
	if len(message) > 2*keep {
		return plain.Head(message, keep) + "…" + plain.Tail(message, keep)
	}
	return message
}
