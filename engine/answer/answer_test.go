package answer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chi/engine/model"
)

func whole(text string) model.Reply { return model.Reply{Message: model.Message{Text: text}} }

func cut(text string) model.Reply {
	return model.Reply{Message: model.Message{Text: text}, Ending: model.OutputLimit}
}

func TestReview(t *testing.T) {
	t.Parallel()
	format, err := ParseFormat(`{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}`)
	if err != nil {
		t.Fatal(err)
	}
	call := model.Reply{Message: model.Message{Text: "Looking.", Calls: []model.Call{{}}}}
	for name, c := range map[string]struct {
		format  *Format
		replies []model.Reply
		want    string
	}{
		"cut twice":                  {nil, []model.Reply{cut("a"), cut("b "), whole("c")}, "ab c"},
		"cut, then silent":           {nil, []model.Reply{cut("a"), whole(""), whole("b")}, "ab"},
		"cut, and silent for good":   {nil, []model.Reply{cut("a"), whole(""), whole(""), whole("")}, "error: the model sent an empty message 3 times"},
		"cut for good":               {nil, []model.Reply{cut("a"), cut(""), cut("b"), cut("c")}, "error: the answer was cut off at the model's output limit 4 times"},
		"a call starts afresh":       {nil, []model.Reply{whole(""), whole("\n"), cut("a"), call, whole(""), whole(" "), whole("b")}, "b"},
		"a call's words are not one": {nil, []model.Reply{call, whole(""), whole(""), whole("")}, "error: the model sent an empty"},

		"exact digits":    {format, []model.Reply{whole("{\n \"n\": 1234567890123456789\n}\n")}, `{"n":1234567890123456789}`},
		"in a code block": {format, []model.Reply{whole("Here:\n```json\n{\"n\": \"1\"}\n```\nDone.")}, `{"n":1}`},
		"a fence inside":  {format, []model.Reply{whole("```\n{\"n\": 1, \"s\": \"```\u009b\"}\n```")}, "{\"n\":1,\"s\":\"```\\u009b\"}"},
		"two code blocks": {format, []model.Reply{whole("```\n{\"n\": 1}\n```\n```\n{\"n\": 2}\n```"), whole(`{"n": 3}`)}, `{"n":3}`},
		"joined":          {format, []model.Reply{cut(`{"n": 1`), whole(`2}`)}, `{"n":12}`},
		"begun afresh":    {format, []model.Reply{cut(`{"n": 1`), whole(`{"n": 12}`)}, `{"n":12}`},
		"never fits":      {format, []model.Reply{whole("seven"), whole(`{"n": 1} {"n": 2}`), whole(`{}`)}, "error: after 3 tries, the answer does not fit the schema: n is missing"},
	} {
		review := Review{Format: c.format}
		var got string
		for i, reply := range c.replies {
			retry, err := review.Read(reply)
			if got = review.Text(); err != nil {
				got = "error: " + err.Error()
			}
			if ended := retry == nil && len(reply.Message.Calls) == 0; ended != (i == len(c.replies)-1) {
				t.Errorf("%s: reply %d gave %v, %v", name, i+1, retry, err)
			}
		}
		if got != c.want && (!strings.HasPrefix(c.want, "error: ") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestReadFormat(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"\ufeff{\r\n\"type\": \"array\"\r\n}\r\n":                              "",
		`{"$schema": "http://json-schema.org/draft-07/schema#", "x-by": "me"}`: "",
		`{"$schema": "http://json-schema.org/draft-04/schema#"}`:               "draft-04",
		"":                                       "not JSON",
		"null":                                   "not a JSON Schema",
		"{\n\"type\": \"array\",\n}":             "line 3",
		`{"name": "string"}`:                     `"name" is not a keyword`,
		`{"properties": {"a": {"type": "int"}}}`: `"int" is not a type`,
		`{"$ref": "other.json"}`:                 "not a JSON Schema",
		strings.Repeat(" ", maxSchemaBytes+1):    "too large",
	} {
		path := filepath.Join(t.TempDir(), "schema.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFormat(path); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}
