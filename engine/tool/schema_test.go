package tool

import (
	"strings"
	"testing"
)

func TestSchemaCheck(t *testing.T) {
	t.Parallel()
	schema := NewSchema(`{"type":"object","required":["path"],"additionalProperties":false,"properties":{
		"path":{"type":"string"},"limit":{"type":"integer","minimum":1},"all":{"type":"boolean"},
		"ids":{"type":"array","items":{"$ref":"#/$defs/id"}}},"$defs":{"id":{"type":["integer","null"]}}}`)
	for args, want := range map[string]string{
		`{"path":"10", "all":true}`:              `{"path":"10", "all":true}`,
		`{"path":"a","limit":"10","all":"True"}`: `{"all":true,"limit":10,"path":"a"}`,
		`{"path":7,"limit":null}`:                `{"path":"7"}`,
		`{"path":"a","ids":["1",null]}`:          `{"ids":[1,null],"path":"a"}`,
		`{"path":"a","limit":"ten"}`:             `error: limit: type: ten has type "string", want "integer"`,
		`{"path":"a","limit":"1.5"}`:             `error: limit: type: 1.5 has type "number", want "integer"`,
		`{"limit":1}`:                            `error: required: missing properties: ["path"]`,
		`{"path":"a","pth":1}`:                   `error: unexpected additional properties ["pth"]`,
	} {
		checked, err := schema.Check([]byte(args))
		got := string(checked)
		if err != nil {
			got = "error: " + err.Error()
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", args, got, want)
		}
	}
}

func TestInvalidSchema(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		`{"type":"string"}`: `must be "object"`,
		`{"type":"object","properties":{"a":{"$ref":"http://127.0.0.1:1/s"}}}`: "loader",
	} {
		if err := NewSchema(source).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestSchemaCannotExhaustChi(t *testing.T) {
	t.Parallel()
	nested := strings.Repeat(`{"a":`, 40) + "{}" + strings.Repeat("}", 40)
	for name, c := range map[string]struct{ schema, args, want string }{
		"refers to itself":      {`"allOf":[{"$ref":"#"}]`, `{}`, "loop"},
		"in another case":       {`"ALLOF":[{"$REF":"#"}]`, `{}`, "loop"},
		"loops in a property":   {`"properties":{"a":{"$ref":"#/properties/a"}}`, `{"a":1}`, "loop"},
		"doubles at each level": {`"properties":{"a":{"allOf":[{"$ref":"#"},{"$ref":"#"}]}}`, nested, "branch"},
		"loops by an anchor":    {`"$anchor":"top","allOf":[{"$ref":"#top"}]`, `{}`, "not supported"},
		"is nested deep":        {`"not":` + strings.Repeat(`{"not":`, 5000) + "{}" + strings.Repeat("}", 5000), `{}`, "nested"},
	} {
		if _, err := NewSchema(`{"type":"object",` + c.schema + `}`).Check([]byte(c.args)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
	if _, err := NewSchema(`{"type":"object","properties":{"a":{"$ref":"#"}}}`).Check([]byte(nested)); err != nil {
		t.Errorf("an ordinary recursive schema: %v", err)
	}
}
