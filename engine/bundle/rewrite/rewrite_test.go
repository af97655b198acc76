package rewrite_test

import (
	"strings"
	"testing"
	"unicode/utf16"

	"chi/engine/bundle"
	"chi/engine/bundle/rewrite"
)

func entry(kind bundle.Kind, name string) rewrite.Entry {
	return rewrite.Entry{Listed: bundle.Listed{Kind: kind, Path: kind.Folder() + name}}
}

// list gives its result with the hash of an empty file as H.
func list(t *testing.T, manifest string, entries ...rewrite.Entry) string {
	t.Helper()
	data, err := rewrite.List([]byte(manifest), entries)
	if err != nil {
		t.Fatalf("%q: %v", manifest, err)
	}
	return strings.ReplaceAll(string(data), `"`+bundle.Hash(nil)+`"`, "H")
}

func TestOnlyWhatMustChangeDoes(t *testing.T) {
	t.Parallel()
	plugin, hook := entry(bundle.PluginFile, "plugin.js"), entry(bundle.HookFile, "h.js")
	a, b := entry(bundle.ScriptFile, "a.js"), entry(bundle.ScriptFile, "b.js")
	const head = "# über\n\nversion:    1.10  # stays\n\n"
	for _, c := range []struct {
		before, after string
		entries       []rewrite.Entry
	}{
		{"plugin: {file: plugin.js,  sha256: 'é'} # c\n", "plugin: {file: plugin.js,  sha256: H} # c\n", []rewrite.Entry{plugin}},
		{"plugin: { file: ./plugin.js }\n", "plugin: { file: ./plugin.js, sha256: H }\n", []rewrite.Entry{plugin}},
		{"plugin: plugin.js # c\n", "plugin: {file: plugin.js, sha256: H} # c\n", []rewrite.Entry{plugin}},
		{"plugin:\n    file: plugin.js\n\n# next\nname: a\n", "plugin:\n    file: plugin.js\n    sha256: H\n\n# next\nname: a\n", []rewrite.Entry{plugin}},
		{"hooks:\n  h.js: {event: after_turn}\n", "hooks:\n  h.js: {event: after_turn, sha256: H}\n", []rewrite.Entry{hook}},
		{"scripts:\n  a.js: # c\nname: a", "scripts:\n  a.js: H # c\n  b.js: H\nname: a\n", []rewrite.Entry{a, b}},
		{"scripts:\n  a.js:\n    description: d\n", "scripts:\n  a.js:\n    description: d\n    sha256: H\n  b.js: H\n", []rewrite.Entry{b, a}},
		{"scripts: {a.js: \"\"}\n", "scripts: {a.js: H, b.js: H}\n", []rewrite.Entry{a, b}},
		{"scripts: {}\n", "scripts: {a.js: H}\n", []rewrite.Entry{a}},
		{"scripts: # none yet\nname: a\n", "scripts: # none yet\n  a.js: H\nname: a\n", []rewrite.Entry{a}},
		{"needs:\n- jq\n\n# the end\n", "needs:\n- jq\nscripts:\n  a.js: H\n\n# the end\n", []rewrite.Entry{a}},
	} {
		if got := list(t, head+c.before, c.entries...); got != head+c.after {
			t.Errorf("%q became %q", c.before, got)
		}
	}
}

func TestARareSpellingIsPrintedAfresh(t *testing.T) {
	t.Parallel()
	got := list(t, "# kept\nscripts:\n  a.js: >-\n    stale\nname: a\n", entry(bundle.ScriptFile, "a.js"))
	if want := "# kept\nscripts:\n  a.js: H\nname: a\n"; got != want {
		t.Errorf("got %q", got)
	}
	if _, err := rewrite.List([]byte("scripts:\n  a.js: &h x\n  b.js: *h\n"), []rewrite.Entry{entry(bundle.ScriptFile, "a.js")}); err == nil {
		t.Error("a value that an alias shares was changed")
	}
}

func TestTheWayItWasSavedStays(t *testing.T) {
	t.Parallel()
	after := "name: a\r\nscripts:\r\n  a.js: \"" + bundle.Hash(nil) + "\"\r\n"
	wide := func(text string) (data []byte) {
		for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
			data = append(data, byte(unit), byte(unit>>8))
		}
		return data
	}
	for _, save := range []func(string) []byte{wide, func(text string) []byte { return []byte("\uFEFF" + text) }} {
		got, err := rewrite.List(save("name: a\r\n"), []rewrite.Entry{entry(bundle.ScriptFile, "a.js")})
		if err != nil || string(got) != string(save(after)) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func FuzzListNeverPanics(f *testing.F) {
	f.Add("plugin: {file: plugin.js}\nscripts:\n  a.js: 'x'\n")
	f.Add("{scripts: {a.js, c: [1, {d: e}]}, plugin: }")
	f.Fuzz(func(t *testing.T, manifest string) {
		data, err := rewrite.List([]byte(manifest), []rewrite.Entry{entry(bundle.PluginFile, "plugin.js"), entry(bundle.ScriptFile, "a.js")})
		if err == nil && !strings.Contains(strings.ReplaceAll(string(data), "\x00", ""), bundle.Hash(nil)) {
			t.Errorf("no hash in %q", data)
		}
	})
}
