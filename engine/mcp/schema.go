package mcp

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"chi/engine/tool"
)

const (
	maxSchemaBytes = 128 << 10
	openSchema     = `{"properties":{},"type":"object"}`
)

type object = map[string]any

// portableSchema rewrites a server's schema so that chi can check it and every
// model API takes it, since one that is refused fails the whole request. What
// cannot be kept is dropped, and the server has the last word.
func portableSchema(given any) json.RawMessage {
	// Where a schema is too large, fewer of its levels may fit.
	for _, depth := range []int{maxSchemaDepth, 4, 2} {
		data, err := rewrite(given, depth)
		if err == nil && len(data) <= maxSchemaBytes && tool.NewSchema(string(data)).Err() == nil {
			return data
		}
	}
	return json.RawMessage(openSchema)
}

func rewrite(given any, depth int) (json.RawMessage, error) {
	root := (&simplifier{root: given}).simplify(given, depth)
	flatten(root)
	describeOddNames(root)
	return json.Marshal(root)
}

// flatten makes a simplified schema one plain object, with the properties of all its branches.
func flatten(root object) {
	properties, _ := root["properties"].(object)
	if properties == nil {
		properties = object{}
	}
	required, _ := root["required"].([]string)
	for _, keyword := range []string{"allOf", "anyOf"} {
		branches, _ := root[keyword].([]object)
		branches = slices.DeleteFunc(branches, excludesObjects)
		for _, branch := range branches {
			flatten(branch)
			if needed, _ := branch["required"].([]string); keyword == "allOf" {
				required = append(required, needed...)
			}
		}
		for name, schema := range unite(branches, keyword == "anyOf") {
			if properties[name] == nil {
				properties[name] = schema
			}
		}
		if branches != nil {
			delete(root, "additionalProperties")
		}
	}
	maps.DeleteFunc(root, func(keyword string, _ any) bool { return keyword != "description" && keyword != "additionalProperties" })
	root["type"], root["properties"] = "object", properties
	if len(required) > 0 {
		root["required"] = distinct(required)
	}
}

func excludesObjects(schema object) bool {
	types, _ := schema["type"].([]string)
	return schema["type"] != nil && schema["type"] != "object" && !slices.Contains(types, "object")
}

// unite returns the properties of flat branches. One that they define differently may fit any
// definition. Among alternatives, one that a branch neither defines nor forbids may be anything.
func unite(branches []object, alternatives bool) object {
	choices := map[string][]any{}
	offer := func(name string, schema any) {
		if !slices.ContainsFunc(choices[name], func(known any) bool { return reflect.DeepEqual(known, schema) }) {
			choices[name] = append(choices[name], schema)
		}
	}
	for _, branch := range branches {
		for name, schema := range branch["properties"].(object) {
			offer(name, schema)
		}
	}
	united := object{}
	for name := range choices {
		if alternatives && slices.ContainsFunc(branches, func(branch object) bool {
			return branch["properties"].(object)[name] == nil && branch["additionalProperties"] != false
		}) {
			offer(name, object{})
		}
		schemas := choices[name]
		if united[name] = schemas[0]; len(schemas) > 1 {
			united[name] = object{"anyOf": schemas}
		}
	}
	return united
}

// describeOddNames moves properties whose names an API would refuse into the description.
func describeOddNames(root object) {
	valid := regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)
	properties, odd := root["properties"].(object), object{}
	for name, schema := range properties {
		if !valid.MatchString(name) {
			odd[name] = schema
			delete(properties, name)
		}
	}
	if len(odd) == 0 {
		return
	}
	listed, _ := json.Marshal(odd)
	description, _ := root["description"].(string)
	root["description"] = strings.TrimSpace(description + " Further properties: " + string(listed))
	delete(root, "additionalProperties")
	if required, ok := root["required"].([]string); ok {
		root["required"] = slices.DeleteFunc(required, func(name string) bool { return odd[name] != nil })
	}
}

// distinct keeps the first of each name.
func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		defer func() { seen[name] = true }()
		return seen[name]
	})
}
