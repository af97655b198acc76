package tool

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// The validator follows references blindly, and cannot be interrupted. A schema
// comes from a bundle, so its work is counted first: one that refers to itself
// would overflow chi's stack, and one that branches would never finish.
const (
	maxEffort = 1_000_000
	maxDepth  = 500
)

var errTooComplex = errors.New("its references loop, or branch too often to be checked")

// checkShape refuses nesting that is slow merely to decode.
func checkShape(tree any, depth int) error {
	const maxNesting = 64
	if depth > maxNesting {
		return fmt.Errorf("it is nested more than %d deep", maxNesting)
	}
	for _, member := range members(tree) {
		if err := checkShape(member, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// effort walks a schema, as decoded JSON, over a value. It visits all that a validator might, and more.
type effort struct {
	root any
	left int
}

func checkEffort(schema, value any) error {
	return (&effort{root: schema, left: maxEffort}).apply(schema, value, 0)
}

func (e *effort) apply(schema, value any, depth int) error {
	keywords, _ := schema.(map[string]any)
	if e.left -= 1 + len(keywords); e.left < 0 || depth > maxDepth {
		return errTooComplex
	}
	for keyword, operand := range keywords {
		var err error
		switch strings.ToLower(strings.ToUpper(keyword)) { // folded as encoding/json folds the validator's
		case "$ref":
			if operand, err = e.follow(operand); err == nil {
				err = e.apply(operand, value, depth+1)
			}
		case "$dynamicref":
			err = errors.New("$dynamicRef is not supported; use $ref")
		case "$id":
			if depth > 0 && fmt.Sprint(operand) != fmt.Sprint(e.root.(map[string]any)["$id"]) {
				err = errors.New("$id is supported only at the top")
			}
		case "allof", "anyof", "oneof", "not", "if", "then", "else":
			err = e.applyAll(asList(operand), []any{value}, depth)
		case "dependentschemas", "dependencies":
			err = e.applyAll(members(operand), []any{value}, depth)
		case "properties":
			err = e.applyByName(operand, value, depth)
		case "patternproperties":
			err = e.applyAll(members(operand), members(value), depth)
		case "additionalproperties", "unevaluatedproperties", "propertynames", "items", "prefixitems", "additionalitems", "unevaluateditems", "contains":
			err = e.applyAll(asList(operand), members(value), depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *effort) applyAll(schemas, values []any, depth int) error {
	for _, schema := range schemas {
		for _, value := range values {
			if err := e.apply(schema, value, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *effort) applyByName(properties, value any, depth int) error {
	schemas, _ := properties.(map[string]any)
	object, _ := value.(map[string]any)
	e.left -= len(schemas)
	for name, member := range object {
		if err := e.apply(schemas[name], member, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// follow resolves a JSON pointer into the schema, which is the only kind of reference allowed.
func (e *effort) follow(reference any) (any, error) {
	text, _ := reference.(string)
	pointer, err := url.PathUnescape(text)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil, fmt.Errorf("$ref %q is not supported; refer to a place in the schema, as in #/$defs/name", text)
	}
	target := e.root
	for _, name := range strings.Split(pointer, "/")[1:] {
		object, _ := target.(map[string]any)
		list, _ := target.([]any)
		target = object[strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")]
		if index, err := strconv.Atoi(name); err == nil && index >= 0 && index < len(list) {
			target = list[index]
		}
	}
	if target == nil {
		return nil, fmt.Errorf("$ref %q leads nowhere", text)
	}
	return target, nil
}

func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// members returns the items of a list, or the values of an object.
func members(value any) []any {
	list, _ := value.([]any)
	object, _ := value.(map[string]any)
	for _, member := range object {
		list = append(list, member)
	}
	return list
}
