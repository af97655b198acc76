package tool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"chi/engine/plain"
)

// Bounds on an explanation, which must stay short whatever the value and the schema.
const (
	maxProblems = 5
	maxQuoted   = 60
	maxListed   = 600
)

// An explanation says in plain words how a value breaks a schema. It knows only
// the common keywords, and decides nothing: the validator has refused the value already.
type explanation struct {
	root     *jsonschema.Schema
	problems []string
}

// explain words the validator's refusal of value, which is decoded JSON.
func explain(value any, schema *jsonschema.Schema, refusal error) string {
	e := explanation{root: schema}
	e.walk("", value, schema)
	if len(e.problems) == 0 {
		return tidy(refusal.Error())
	}
	return strings.Join(e.problems, "; ")
}

func (e *explanation) add(format string, args ...any) {
	if len(e.problems) < maxProblems {
		e.problems = append(e.problems, fmt.Sprintf(format, args...))
	}
}

func (e *explanation) walk(path string, value any, schema *jsonschema.Schema) {
	if schema = deref(schema, e.root); schema == nil || len(e.problems) == maxProblems {
		return
	}
	if want := unmet(value, schema); want != "" {
		e.add("%s must %s, not %s", cmp.Or(path, "the value"), want, quote(value))
		return
	}
	switch value := value.(type) {
	case string:
		if least := schema.MinLength; least != nil && *least > 0 && value == "" {
			e.add("%s must not be empty", cmp.Or(path, "the value"))
		}
	case []any:
		for i, item := range value[min(len(schema.PrefixItems), len(value)):] {
			e.walk(fmt.Sprintf("%s[%d]", path, len(schema.PrefixItems)+i), item, schema.Items)
		}
	case map[string]any:
		e.walkObject(path, value, schema)
	}
}

func (e *explanation) walkObject(path string, object map[string]any, schema *jsonschema.Schema) {
	if path != "" {
		path += "."
	}
	for _, name := range schema.Required {
		if _, given := object[name]; !given {
			e.add("%s is missing", path+name)
		}
	}
	if unknown := refused(object, schema); len(unknown) > 0 {
		e.add("there is no %s (the names are: %s)", plain.Clip(path+strings.Join(unknown, " or "+path), maxListed), names(schema))
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		e.walk(path+name, object[name], schema.Properties[name])
	}
}

// names lists an object's properties, the required ones first.
func names(schema *jsonschema.Schema) string {
	listed := slices.Clone(schema.Required)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !slices.Contains(schema.Required, name) {
			listed = append(listed, name)
		}
	}
	return cmp.Or(plain.Clip(strings.Join(listed, ", "), maxListed), "none")
}

// unmet completes "it must …" with what schema asks of value in vain, or returns "".
func unmet(value any, schema *jsonschema.Schema) string {
	if want := unmetType(value, schema); want != "" {
		return want
	}
	if len(schema.Enum) > 0 && !slices.ContainsFunc(schema.Enum, func(one any) bool { return jsonschema.Equal(one, value) }) {
		options, _ := json.Marshal(schema.Enum) // they came from JSON
		return "be one of " + plain.Clip(string(options), maxListed)
	}
	switch value := value.(type) {
	case float64:
		return unmetRange(value, schema.Minimum, schema.Maximum, "be %s %v")
	case []any:
		return unmetRange(len(value), schema.MinItems, schema.MaxItems, "have %s %d items")
	case string:
		if value != "" {
			return unmetRange(utf8.RuneCountInString(value), schema.MinLength, schema.MaxLength, "have %s %d characters")
		}
	}
	return ""
}

func unmetType(value any, schema *jsonschema.Schema) string {
	wanted, has := schema.Types, typeNames(value)
	if schema.Type != "" {
		wanted = []string{schema.Type}
	}
	if number, ok := value.(float64); ok {
		if has = []string{"number"}; number == math.Trunc(number) {
			has = append(has, "integer")
		}
	}
	if len(wanted) == 0 || slices.ContainsFunc(has, func(name string) bool { return slices.Contains(wanted, name) }) {
		return ""
	}
	return "be " + strings.NewReplacer(
		"string", "a string", "integer", "a whole number", "number", "a number", "boolean", "true or false", "array", "an array", "object", "an object",
	).Replace(strings.Join(wanted, " or "))
}

func unmetRange[N int | float64](n N, least, most *N, format string) string {
	switch {
	case least != nil && n < *least:
		return fmt.Sprintf(format, "at least", *least)
	case most != nil && n > *most:
		return fmt.Sprintf(format, "at most", *most)
	}
	return ""
}

func quote(value any) string {
	line, _ := plain.JSONLine(value) // it came from JSON
	return plain.Line(string(line), maxQuoted)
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
