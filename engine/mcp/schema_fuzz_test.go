package mcp

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"chi/engine/tool"
)

// dice turn a fuzzer's bytes into schemas, so that nearly every input is one worth trying.
type dice struct {
	rolls      []byte
	references []any
	// sloppy lets a keyword have a value of any kind.
	sloppy bool
}

func (d *dice) roll(sides int) (side int) {
	if len(d.rolls) > 0 {
		side, d.rolls = int(d.rolls[0])%sides, d.rolls[1:]
	}
	return side
}

func (d *dice) pick(choices ...any) any { return choices[d.roll(len(choices))] }

func (d *dice) list(item func() any) []any {
	list := []any{}
	for range 1 + d.roll(2) {
		list = append(list, item())
	}
	return list
}

func (d *dice) name() any { return d.pick("a", "b", "$odd") }

func (d *dice) byName(item func() any) object {
	named := object{}
	for range 1 + d.roll(2) {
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
	return d.pick(nil, true, false, 0.0, 1.0, -1.5, 1e30, "", "a", "(?=", "#/allOf/0", "array")
}

func (d *dice) schema(depth int) any {
	schema := object{}
	inner := func() any { return d.schema(depth - 1) }
	kind := func() any { return d.pick("object", "array", "string", "integer", "null") }
	for range min(depth, 1) * d.roll(6) {
		switch d.roll(9) {
		case 0:
			schema["type"] = d.pick(kind(), d.list(kind))
		case 1:
			schema["required"] = d.list(d.name)
		case 2:
			if d.references != nil {
				schema["$ref"] = d.pick(d.references...)
			}
		case 3:
			schema[d.pick("properties", "patternProperties", "$defs").(string)] = d.byName(inner)
		case 4:
			schema[d.pick("allOf", "anyOf", "oneOf", "prefixItems").(string)] = d.list(inner)
		case 5:
			schema[d.pick("items", "additionalProperties", "not").(string)] = inner()
		case 6:
			schema[d.pick("additionalProperties", "uniqueItems", "nullable").(string)] = d.pick(false, true)
		case 7:
			schema[d.pick("const", "default", "minimum", "exclusiveMaximum", "minItems", "maxLength").(string)] = d.pick(0.0, 1.0)
		case 8:
			if d.sloppy {
				schema[d.pick("$ref", "type", "required", "properties", "items", "allOf", "additionalProperties", "const", "default",
					"enum", "examples", "pattern", "minimum", "minItems", "uniqueItems", "description").(string)] = d.value(2)
			}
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
		wantSoundRewrite(t, (&dice{rolls, []any{"#", "#/$defs/a", "#/properties/a"}, true}).schema(3).(object))

		// Whatever the original accepts is still accepted.
		d := &dice{rolls: rolls}
		definitions := object{"a": d.schema(2)}
		d.references = []any{"#/$defs/a"} // the original could not be checked if they looped
		given := object{"type": "object", "properties": object{"a": d.schema(2)}, "$defs": definitions}
		if d.roll(2) == 1 {
			given = object{"type": "object", "anyOf": []any{object{"properties": given["properties"]}, d.schema(2)}, "$defs": definitions}
		}
		text, _ := json.Marshal(given)
		original, rewritten := tool.NewSchema(string(text)), wantSoundRewrite(t, given)
		for _, value := range []string{`null`, `1`, `"a"`, `[]`, `[1,"a",1]`, `[{"a":1}]`, `{}`, `{"a":1}`, `{"b":"a"}`, `{"a":{"b":[]},"b":null}`} {
			args := []byte(`{"a":` + value + `}`)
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
	first, _ := rewrite(given, 5)
	second, _ := rewrite(given, 5)
	schema := tool.NewSchema(string(first))
	if err := schema.Err(); err != nil || !bytes.Equal(first, second) {
		t.Fatalf("%s became\n%s\nand then\n%s\n%v", text, first, second, err)
	}
	return schema
}
