package script

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"chi/engine/plain"
)

// Args are the arguments of a call to ctx, as a JSON array.
type Args struct{ json []byte }

// Decode stores the arguments in order. pairs alternates a parameter's name,
// which ends in ? if it is optional, with a pointer to store it through. The
// error is a TypeError that names the parameter.
func (a Args) Decode(pairs ...any) error {
	var values []json.RawMessage
	if err := json.Unmarshal(a.json, &values); err != nil {
		return &NamedError{"TypeError", fmt.Errorf("the arguments cannot be read: %w", err)}
	}
	for i := range len(pairs) / 2 {
		name, optional := strings.CutSuffix(pairs[2*i].(string), "?")
		if i >= len(values) || string(values[i]) == "null" {
			if !optional {
				return &NamedError{"TypeError", fmt.Errorf("%s is missing", name)}
			}
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(values[i]))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(pairs[2*i+1]); err != nil {
			return &NamedError{"TypeError", mismatch(name, err)}
		}
	}
	return nil
}

// Summary shows the first argument, if it is text or a list, for an error message.
func (a Args) Summary() string {
	var values []json.RawMessage
	if json.Unmarshal(a.json, &values) != nil || len(values) == 0 || values[0][0] == '{' {
		return ""
	}
	return plain.Clip(string(values[0]), 200)
}

// mismatch restates a decoding error in JavaScript's terms.
func mismatch(name string, err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return fmt.Errorf("%s: %s", name, strings.Replace(err.Error(), "json: unknown field", "unknown option", 1))
	}
	var want string
	switch wrong.Type.Kind() {
	case reflect.String:
		want = "a string"
	case reflect.Bool:
		want = "a boolean"
	case reflect.Slice:
		want = "an array"
	case reflect.Struct, reflect.Map:
		want = "an object"
	case reflect.Float64:
		want = "a number"
	default:
		want = "a whole number"
	}
	if name = strings.Trim(name+"."+scriptName(wrong.Field), "."); name != "" {
		name += ": "
	}
	return fmt.Errorf("%swant %s, got %s", name, want, wrong.Value)
}

// scriptName spells the last of a path of Go fields as scripts do: TimeoutMs is timeoutMs.
func scriptName(path string) string {
	field := path[strings.LastIndexByte(path, '.')+1:]
	if field == strings.ToUpper(field) {
		return strings.ToLower(field)
	}
	return strings.ToLower(field[:1]) + field[1:]
}
