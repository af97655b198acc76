package yamlfile

import (
	"fmt"

	"gopkg.in/yaml.v3"

	"chi/engine/plain"
)

// A Value is a place in a File. The zero Value is null, and belongs to no file.
type Value struct {
	file *File
	node *yaml.Node
	path string
	line int
}

// An Entry is one key of a mapping, with its value.
type Entry struct {
	Key   string
	Value Value
}

// IsNull reports whether the value is absent, empty or null.
func (v Value) IsNull() bool { return isNull(v.node) }

// IsMapping reports whether the value holds keys.
func (v Value) IsMapping() bool { return v.node != nil && v.node.Kind == yaml.MappingNode }

// IsList reports whether the value is a sequence.
func (v Value) IsList() bool { return v.node != nil && v.node.Kind == yaml.SequenceNode }

// Line is where the value's key or list item stands.
func (v Value) Line() int { return v.line }

// Get follows keys downwards. An absent key gives a null that still has a
// place to complain about.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		entries, _ := v.Entries()
		v = v.child(nil, key, v.line)
		for _, entry := range entries {
			if entry.Key == key {
				v = entry.Value
			}
		}
	}
	return v
}

// Items returns the values of a list. Null is an empty list, and any other
// value is a list of itself.
func (v Value) Items() []Value {
	if v.IsNull() {
		return nil
	}
	if !v.IsList() {
		return []Value{v}
	}
	items := make([]Value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = v.child(node, "", node.Line)
	}
	return items
}

// Entries returns the keys of a mapping in file order, followed by those
// merged in with <<. Null has none. A key given twice is an error.
func (v Value) Entries() ([]Entry, error) {
	if v.IsNull() {
		return nil, nil
	}
	if !v.IsMapping() {
		return nil, v.mismatch("keys with values")
	}
	var entries []Entry
	var merged []Value
	lines := map[string]int{}
	for i := 0; i < len(v.node.Content); i += 2 {
		key := v.child(v.node.Content[i], "", v.node.Content[i].Line)
		value := v.child(v.node.Content[i+1], key.node.Value, key.line)
		switch first, twice := lines[key.node.Value]; {
		case key.node.Kind != yaml.ScalarNode:
			return nil, key.Errorf("a key must be text; quote a value that starts with { or [")
		case key.node.ShortTag() == "!!merge":
			value.path = v.path
			merged = append(merged, value.Items()...)
		case twice:
			return nil, value.Errorf("already given on line %d; keep one of the two", first)
		default:
			lines[key.node.Value] = key.line
			entries = append(entries, Entry{key.node.Value, value})
		}
	}
	for _, source := range merged {
		inherited, err := source.Entries()
		if err != nil {
			return nil, err
		}
		for _, entry := range inherited {
			if _, overridden := lines[entry.Key]; !overridden {
				lines[entry.Key] = entry.Value.line
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

// Errorf returns a *Problem at this value, prefixed with its key path.
func (v Value) Errorf(format string, args ...any) error { return v.problem(format, args...) }

// Warnf adds a warning at this value to its file.
func (v Value) Warnf(format string, args ...any) {
	const maxWarnings = 50
	if v.file != nil && len(v.file.Warnings) < maxWarnings {
		v.file.Warnings = append(v.file.Warnings, v.problem(format, args...))
	}
}

func (v Value) problem(format string, args ...any) *Problem {
	problem := &Problem{Line: v.line, Message: fmt.Sprintf(format, args...)}
	if v.path != "" {
		problem.Message = v.path + ": " + problem.Message
	}
	if v.file != nil {
		problem.File = v.file.name
	}
	return problem
}

func (v Value) mismatch(want string) error {
	switch {
	case v.IsList():
		return v.Errorf("want %s, got a list", want)
	case v.IsMapping() && v.node.Style&yaml.FlowStyle != 0:
		return v.Errorf("want %s, got keys with values; quote text that starts with {", want)
	case v.IsMapping():
		return v.Errorf("want %s, got keys with values", want)
	}
	return v.Errorf("want %s, got %q", want, plain.Clip(v.node.Value, 60))
}

func (v Value) child(node *yaml.Node, key string, line int) Value {
	if node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	path := v.path
	if path != "" && key != "" {
		path += "."
	}
	return Value{file: v.file, node: node, path: plain.Clip(path+key, 200), line: line}
}

func isNull(node *yaml.Node) bool {
	return node == nil || node.Kind == 0 || node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}
