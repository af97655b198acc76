package tool

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxRefs ends a chain of $refs that never reaches a value.
const maxRefs = 16

// coerce converts the scalars in value to the types that schema asks for,
// wherever that loses nothing. It changes maps and slices in place.
func coerce(value any, schema, root *jsonschema.Schema, refs int) any {
	if schema == nil {
		return value
	}
	if name, ok := strings.CutPrefix(schema.Ref, "#/$defs/"); ok && refs < maxRefs {
		return coerce(value, root.Defs[name], root, refs+1)
	}
	switch value := value.(type) {
	case map[string]any:
		for key, property := range value {
			described := schema.Properties[key]
			if property == nil && described != nil && !slices.Contains(schema.Required, key) && !slices.Contains(types(described), "null") {
				delete(value, key)
			} else {
				value[key] = coerce(property, described, root, 0)
			}
		}
	case []any:
		for i, item := range value {
			value[i] = coerce(item, schema.Items, root, 0)
		}
	default:
		return coerceScalar(value, types(schema))
	}
	return value
}

func coerceScalar(value any, wanted []string) any {
	wants := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(wanted, name) })
	}
	switch value := value.(type) {
	case string:
		var parsed any
		if wants("string") || json.Unmarshal([]byte(strings.ToLower(value)), &parsed) != nil {
			break
		}
		if _, ok := parsed.(float64); ok && wants("integer", "number") {
			return parsed
		}
		if _, ok := parsed.(bool); ok && wants("boolean") {
			return parsed
		}
	case float64:
		if wants("string") && !wants("integer", "number") && max(value, -value) < 1<<53 {
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
	case bool:
		if wants("string") && !wants("boolean") {
			return strconv.FormatBool(value)
		}
	}
	return value
}

// types lists the types that schema allows, directly or as alternatives.
func types(schema *jsonschema.Schema) []string {
	allowed := append([]string{schema.Type}, schema.Types...)
	for _, alternative := range slices.Concat(schema.AnyOf, schema.OneOf) {
		allowed = append(allowed, types(alternative)...)
	}
	return allowed
}
