package tool

import (
	"strings"
	"testing"
)

func TestSchemaCheck(t *testing.T) {
	t.Parallel()
	schema := NewSchema(`{"type":"object","required":["path"],"additionalProperties":false,"properties":{
		"path":{"type":"string","minLength":1},"limit":{"type":"integer","minimum":1},"offset":{"type":"integer","minimum":1},"all":{"type":"boolean"},
		"old_text":{"type":"string","pattern":"^<"},"mode":{"enum":["a","b"]},
		"watch":{"type":"object","additionalProperties":false,"properties":{"ms":{"type":"integer"}}},
		"ids":{"type":"array","maxItems":2,"items":{"$ref":"#/$defs/id"}}},"$defs":{"id":{"type":["integer","null"]}}}`).Ignoring("description")
	const names = "(the names are: path, all, ids, limit, mode, offset, old_text, watch)"
	for args, want := range map[string]string{
		`{"path":"10", "all":true}`:                                      `{"path":"10", "all":true}`,
		`{"path":"a","limit":"10","all":"True"}`:                         `{"all":true,"limit":10,"path":"a"}`,
		`{"path":1.10,"limit":null}`:                                     `{"path":"1.10"}`,
		`{"path":"a","ids":["1",null]}`:                                  `{"ids":[1,null],"path":"a"}`,
		`{"path":"[1]","ids":"[3, 4]"}`:                                  `{"ids":[3,4],"path":"[1]"}`,
		`{"path":"a","watch":"{\"ms\":\"5\"}"}`:                          `{"path":"a","watch":{"ms":5}}`,
		`{"path":"a","ids":["1234567890123456789",1234567890123456789]}`: `{"ids":[1234567890123456789,1234567890123456789],"path":"a"}`,
		`{"path":"a","offset":2,"description":"look"}`:                   `{"offset":2,"path":"a"}`,
		`{"path":"a","offset":0}`:                                        `error: offset must be at least 1, not 0`,
		`{"file_path":"a","old_string":"<b>"}`:                           `{"old_text":"<b>","path":"a"}`,
		`{"Path":"a","oldText":"<"}`:                                     `{"old_text":"<","path":"a"}`,

		`{"path":"a","file_path":"b"}`: `error: there is no file_path ` + names,
		`{"path":"a","PATH":"b"}`:      `error: there is no PATH ` + names,
		`{"file":"a","file_path":"b"}`: `error: there is no file_path ` + names,
		`{"path":"a","dry_run":true}`:  `error: there is no dry_run ` + names,
		`{"pth":"a","limit":0}`:        `error: path is missing; there is no pth ` + names + `; limit must be at least 1, not 0`,
		`{"path":"a","limit":"ten"}`:   `error: limit must be a whole number, not "ten"`,
		`{"path":"a","limit":"1.5"}`:   `error: limit must be a whole number, not 1.5`,
		`{"path":"","mode":"c"}`:       `error: mode must be one of ["a","b"], not "c"; path must not be empty`,
		`{"path":"a","ids":[1,2,3]}`:   `error: ids must have at most 2 items, not [1,2,3]`,
		`{"path":"a","ids":[1,"x"]}`:   `error: ids[1] must be a whole number or null, not "x"`,
		`{"path":"a","ids":"[1] [2]"}`: `error: ids must be an array, not "[1] [2]"`,
		`{"path":"a","watch":{"s":1}}`: `error: there is no watch.s (the names are: ms)`,
		`{"path":"a","old_text":"b"}`:  `error: old_text: pattern: "b" does not match regular expression "^<"`,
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
