package mcp

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"chi/engine/tool"
)

// dice turn a fuzzer's bytes into schemas and values, so that nearly every input is one worth trying.
type dice struct{ rolls []byte }

func (d *dice) roll(sides int) (side int) {
	if len(d.rolls) > 0 {
		side, d.rolls = int(d.rolls[0])%sides, d.rolls[1:]
	}
	return side
}

func (d *dice) pick(choices ...any) any { return choices[d.roll(len(choices))] }

func (d *dice) list(item func() any) []any {
	list := []any{}
	for range d.roll(3) {
		list = append(list, item())
	}
	return list
}

func (d *dice) name() any { return d.pick("a", "b", "$odd") }

func (d *dice) byName(item func() any) object {
	named := object{}
	for range d.roll(3) {
		named[d.name().(string)] = item()
	}
	return named
}

func (d *dice) value(depth int) any {
	inner := func() any { return d.value(depth - 1) }
	switch kind := d.roll(4); {
	case depth > 0 && kind == 1:
		return d.list(inner)
	case depth > 0 && kind == 2:
		return d.byName(inner)
	}
	return d.pick(nil, true, false, 0.0, 1.0, -1.5, 1e30, "", "a", "(?=")
}

func (d *dice) schema(depth int) any {
	schema := object{}
	inner := func() any { return d.schema(depth - 1) }
	kind := func() any { return d.pick("object", "array", "string", "integer", "null", "any") }
	for range min(depth, 1) * d.roll(5) {
		switch d.roll(8) {
		case 0:
			schema["type"] = d.pick(kind(), d.list(kind))
		case 1:
			schema["required"] = d.list(d.name)
		case 2:
			schema["$ref"] = d.pick("#", "#/$defs/a", "#/$defs/b", "#/properties/a", "#/allOf/0", "#/required", "%")
		case 3:
			schema[d.pick("properties", "properties", "patternProperties", "$defs").(string)] = d.byName(inner)
		case 4:
			schema[d.pick("allOf", "anyOf", "oneOf", "prefixItems", "items").(string)] = d.list(inner)
		case 5:
			schema[d.pick("items", "additionalProperties", "not").(string)] = inner()
		default:
			schema[d.pick("additionalProperties", "const", "default", "enum", "examples", "pattern", "minimum", "exclusiveMaximum",
				"minItems", "maxLength", "uniqueItems", "nullable", "description", "properties", "required", "type").(string)] = d.value(1)
		}
	}
	return schema
}

// FuzzRewrite goes beneath portableSchema, whose last resort would hide every fault.
func FuzzRewrite(f *testing.F) {
	source := rand.NewChaCha8([32]byte{})
	for range 100 {
		seed := make([]byte, 200)
		_, _ = source.Read(seed)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rolls []byte) {
		d := &dice{rolls}
		given := d.schema(4).(object)
		wantSoundRewrite(t, given)

		// Below the top, whose branches are merged, whatever the original accepts is still accepted.
		nested := object{"type": "object", "properties": object{"a": given}, "$defs": object{"a": d.schema(2), "b": d.schema(2)}}
		text, _ := json.Marshal(nested)
		original, rewritten := tool.NewSchema(string(text)), wantSoundRewrite(t, nested)
		for range 4 {
			args, _ := json.Marshal(object{"a": d.value(2)})
			if checked, err := original.Check(args); err != nil || !bytes.Equal(checked, args) {
				continue
			}
			if _, err := rewritten.Check(args); err != nil {
				t.Fatalf("%s\naccepts %s, but not as\n%s\n%v", text, args, rewritten.JSON(), err)
			}
		}
	})
}

// wantSoundRewrite wants a schema that chi can check, and the same one each time.
func wantSoundRewrite(t *testing.T, given object) *tool.Schema {
	t.Helper()
	text, _ := json.Marshal(given)
	first, _ := rewrite(given, maxSchemaDepth)
	second, _ := rewrite(given, maxSchemaDepth)
	schema := tool.NewSchema(string(first))
	if err := schema.Err(); err != nil || !bytes.Equal(first, second) {
		t.Fatalf("%s became\n%s\nand then\n%s\n%v", text, first, second, err)
	}
	return schema
}
