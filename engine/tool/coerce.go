package tool

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxRefs ends a chain of $refs that never reaches a value.
const maxRefs = 16

// decodeExactly decodes JSON, and keeps the digits of its numbers.
func decodeExactly(text string) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid([]byte(text)) && decoder.Decode(&value) == nil
	return value, ok
}

// deref returns the schema that schema refers to, or schema itself. It is nil if there is none to be found.
func deref(schema, root *jsonschema.Schema) *jsonschema.Schema {
	for range maxRefs {
		if schema == nil {
			break
		}
		name, refers := strings.CutPrefix(schema.Ref, "#/$defs/")
		if !refers {
			return schema
		}
		schema = root.Defs[name]
	}
	return nil
}

// coerce puts right the slips in value whose meaning is plain. value comes from
// decodeExactly, and its maps and slices are changed in place.
func coerce(value any, schema, root *jsonschema.Schema) any {
	if schema = deref(schema, root); schema == nil {
		return value
	}
	value = convert(value, schema)
	switch value := value.(type) {
	case map[string]any:
		rename(value, schema)
		for key, property := range value {
			described := deref(schema.Properties[key], root)
			switch {
			case described == nil:
			case property == nil && !slices.Contains(schema.Required, key) && !allows(described, "null"):
				delete(value, key)
			default:
				value[key] = coerce(property, described, root)
			}
		}
	case []any:
		for i, item := range value {
			value[i] = coerce(item, schema.Items, root)
		}
	}
	return value
}

// convert gives a scalar the type that schema asks for, if that loses nothing.
func convert(value any, schema *jsonschema.Schema) any {
	switch value := value.(type) {
	case string:
		if allows(schema, "string") {
			break
		}
		parsed, ok := decodeExactly(value)
		if !ok && (strings.EqualFold(value, "true") || strings.EqualFold(value, "false")) {
			parsed = strings.EqualFold(value, "true")
		}
		if parsed != nil && allows(schema, typeNames(parsed)...) {
			return parsed
		}
	case json.Number:
		if allows(schema, "string") && !allows(schema, "integer", "number") {
			return value.String()
		}
	case bool:
		if allows(schema, "string") && !allows(schema, "boolean") {
			return strconv.FormatBool(value)
		}
	}
	return value
}

// rename gives each property that schema refuses the name that it stands for,
// if there is just one and object does not have that too.
func rename(object map[string]any, schema *jsonschema.Schema) {
	for _, given := range refused(object, schema) {
		var meant []string
		for name := range schema.Properties {
			if meaning(name) == meaning(given) {
				meant = append(meant, name)
			}
		}
		if len(meant) != 1 {
			continue
		}
		if _, taken := object[meant[0]]; !taken {
			object[meant[0]] = object[given]
			delete(object, given)
		}
	}
}

// meaning is the same for all the names that agents give to one argument.
func meaning(name string) string {
	switch name = strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name)); name {
	case "filepath", "filename", "file":
		return "path"
	case "oldstring", "oldstr":
		return "oldtext"
	case "newstring", "newstr":
		return "newtext"
	case "contents", "filetext":
		return "content"
	case "cmd":
		return "command"
	case "workdir", "workingdirectory":
		return "cwd"
	}
	return name
}

// refused lists, in order, the properties of object that schema has no place for.
func refused(object map[string]any, schema *jsonschema.Schema) []string {
	others := schema.AdditionalProperties
	if others == nil || others.Not == nil || len(schema.PatternProperties) > 0 {
		return nil
	}
	if asFalse, _ := json.Marshal(others); string(asFalse) != "false" {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(object)), func(key string) bool { return schema.Properties[key] != nil })
}

// typeNames lists the types of JSON Schema that a value from decodeExactly may have.
func typeNames(value any) []string {
	switch value.(type) {
	case string:
		return []string{"string"}
	case json.Number:
		return []string{"number", "integer"}
	case bool:
		return []string{"boolean"}
	case []any:
		return []string{"array"}
	case map[string]any:
		return []string{"object"}
	}
	return []string{"null"}
}

// allows reports whether schema names one of the types, directly or in an alternative.
func allows(schema *jsonschema.Schema, types ...string) bool {
	named := func(name string) bool { return name == schema.Type || slices.Contains(schema.Types, name) }
	return slices.ContainsFunc(types, named) || slices.ContainsFunc(slices.Concat(schema.AnyOf, schema.OneOf), func(alternative *jsonschema.Schema) bool {
		return allows(alternative, types...)
	})
}
