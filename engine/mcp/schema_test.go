package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func portable(t *testing.T, source string) string {
	t.Helper()
	var given any
	if err := json.Unmarshal([]byte(source), &given); err != nil {
		t.Fatal(err)
	}
	return string(portableSchema(given))
}

func TestPortableSchemas(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		`null`: openSchema, `"text"`: openSchema, `{}`: openSchema, `{"type":"string","enum":["a"]}`: openSchema, `{"$ref":"#"}`: openSchema,

		`{"$schema":"http://json-schema.org/draft-04/schema#","additionalProperties":false,"properties":{"n":{"type":"number","minimum":0,"exclusiveMinimum":true,"required":true}},"required":["n","n"]}`: `{"additionalProperties":false,"properties":{"n":{"minimum":0,"type":"number"}},"required":["n"],"type":"object"}`,

		`{"oneOf":[{"properties":{"k":{"const":1},"a":{}},"required":["a"]},{"properties":{"k":{"const":2}}}],"additionalProperties":false}`: `{"properties":{"a":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`,

		`{"anyOf":[{"properties":{"a":{"type":"string"}}},{"properties":{"b":{"type":"null"}},"additionalProperties":false},{"type":"null"}]}`: `{"properties":{"a":{"type":"string"},"b":{"anyOf":[{"type":"null"},{}]}},"type":"object"}`,

		`{"allOf":[{"$ref":"#/definitions/a~1b"}],"definitions":{"a/b":{"properties":{"next":{"$ref":"#/definitions/a~1b"}},"required":["next"]}}}`: `{"properties":{"next":{}},"required":["next"],"type":"object"}`,

		`{"properties":{"a":{"type":"array"},"b":{"type":"string","nullable":true,"pattern":"(?=x)"},"c":{"type":"any"},"d":{"$ref":"https://a.invalid/s"},"e":{"items":[{"type":"null"}]}}}`: `{"properties":{"a":{"items":{},"type":"array"},"b":{"type":["string","null"]},"c":{},"d":{},"e":{"prefixItems":[{"type":"null"}]}},"type":"object"}`,

		`{"properties":{"$top":{}},"required":["$top"],"additionalProperties":false}`: `{"description":"Further properties: {\"$top\":{}}","properties":{},"required":[],"type":"object"}`,
	} {
		if got := portable(t, given); got != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}

func TestReferencesThatMultiplyAreCutShort(t *testing.T) {
	t.Parallel()
	var definitions []string
	for i := range 60 {
		definitions = append(definitions, fmt.Sprintf(`"%d":{"properties":{"a":{"$ref":"#/$defs/%d"},"b":{"$ref":"#/$defs/%[2]d"}}}`, i, i+1))
	}
	got := portable(t, `{"$ref":"#/$defs/0","$defs":{`+strings.Join(definitions, ",")+`}}`)
	if len(got) > maxSchemaBytes || !strings.Contains(got, `"b":`) {
		t.Errorf("got %d bytes: %.100s", len(got), got)
	}
}

func TestALongDefinitionIsNotCopiedWithoutEnd(t *testing.T) {
	t.Parallel()
	properties := object{}
	for i := range 500 {
		properties[fmt.Sprint("p", i)] = object{"$ref": "#/$defs/long"}
	}
	given := object{"properties": properties, "$defs": object{"long": object{"const": strings.Repeat("x", 50_000)}}}
	if data, err := rewrite(given, maxSchemaDepth); err != nil || len(data) > 2*maxCopiedBytes {
		t.Errorf("got %d bytes, %v", len(data), err)
	}
}
