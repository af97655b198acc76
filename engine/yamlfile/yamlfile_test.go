package yamlfile

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"chi/engine/hint"
)

type sample struct {
	Version string            `yaml:"version"`
	Steps   int               `yaml:"max_steps"`
	On      bool              `yaml:"on"`
	Tags    []string          `yaml:"tags"`
	Free    any               `yaml:"free"`
	Nested  map[string]sample `yaml:"nested"`
}

func decode(text string) (sample, []*Problem, error) {
	var got sample
	file, err := Parse("f.yml", []byte(text))
	if err != nil {
		return got, nil, err
	}
	err = file.Root.Decode(&got)
	return got, file.Warnings, err
}

func TestDecode(t *testing.T) {
	t.Parallel()
	got, warnings, err := decode("\uFEFF---\r\nversion: 1.10\r\nmax_steps: '12'\r\non: yes\r\ntags: one\r\n" +
		"free: {1: 2026-01-02, n: [1.5, null, off]}\r\nnested:\r\n  a: &a {version: x, on: true}\r\n  b: {<<: *a, on: no}\r\n---\r\n")
	want := sample{
		Version: "1.10", Steps: 12, On: true, Tags: []string{"one"},
		Free:   map[string]any{"1": "2026-01-02", "n": []any{1.5, nil, "off"}},
		Nested: map[string]sample{"a": {Version: "x", On: true}, "b": {Version: "x"}},
	}
	if err != nil || len(warnings) > 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, %v\nwant %+v", got, warnings, err, want)
	}
}

func TestNoBreakSpacesInTextStay(t *testing.T) {
	t.Parallel()
	got, _, err := decode("version: a\u00a0b\ntags:\n- '\u00a0c'\n- |-\n  d:\u00a0e\n")
	if want := (sample{Version: "a\u00a0b", Tags: []string{"\u00a0c", "d:\u00a0e"}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestUnknownKeyNamesTheNearest(t *testing.T) {
	t.Parallel()
	_, warnings, err := decode("nested:\n  a:\n    max_step: 3\n")
	want := `f.yml:3: nested.a.max_step: unknown key; the nearest known one is "max_steps"`
	if err != nil || len(warnings) != 1 || warnings[0].Error() != want {
		t.Errorf("got %v, %v", warnings, err)
	}
}

func TestErrorsNameTheirPlace(t *testing.T) {
	t.Parallel()
	var bomb strings.Builder
	bomb.WriteString("a: &a [x,x,x,x,x,x,x,x,x,x]\n")
	for name := 'b'; name < 'k'; name++ {
		fmt.Fprintf(&bomb, "%c: &%[1]c [%s]\n", name, strings.Repeat("*"+string(name-1)+",", 10))
	}
	for text, want := range map[string]string{
		"\nmax_steps: ten":                 `f.yml:2: max_steps: want a whole number, got "ten"`,
		"tags: [{project}]":                "f.yml:1: tags: want text, got keys with values; quote",
		"on: 1\n":                          "want true or false",
		"on: no\non: yes":                  "f.yml:2: on: already given on line 1",
		"- a":                              "f.yml:1: want keys with values, got a list",
		"nested:\n\ta: {}":                 "f.yml:2: invalid YAML",
		"on: no\nnested:\n\ta: {}":         "indent with spaces",
		"on: no\n---\non: yes":             "f.yml:2: a second document",
		"on: no\nversion: caf\xe9":         "f.yml:2: the text is not UTF-8",
		"```yaml\non: no\n```":             "remove the ``` lines",
		"on: no\nversion:\u00a0x\ntags: a": "f.yml:2: a no-break space",
		"nested:\n\u00a0\u00a0a: {}":       "f.yml:2: a no-break space",
		"tags:\n  -\u00a0a":                "f.yml:2: a no-break space",
		"free: &a [*a]":                    "aliases",
		bomb.String():                      "aliases",
		strings.Repeat("#", MaxBytes+1):    "the limit is 1 MiB",
	} {
		if _, _, err := decode(text); err == nil || !strings.Contains(hint.Text(err), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestScalar(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]any{
		"5": 5, "0.5": 0.5, "true": true, "off": "off", "null": nil, `"5"`: "5", "a: b #c": "a: b #c", ".inf": ".inf",
	} {
		if got := Scalar(text); got != want {
			t.Errorf("Scalar(%q) = %#v, want %#v", text, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("nested: {a: &a {tags: [x]}, b: {<<: [*a]}}\nfree: {? [a] : b}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, err := decode(text); err != nil && !strings.HasPrefix(err.Error(), "f.yml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
