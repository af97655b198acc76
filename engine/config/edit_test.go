package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/hint"
)

func localHost() map[string]any {
	return map[string]any{"model": "local:m", "hosts": map[string]any{"local": map[string]string{"url": "http://a.test/v1"}}}
}

func savedAs(t *testing.T, text string, mode os.FileMode) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yml")
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEditKeepsWhatTheUserTyped(t *testing.T) {
	t.Parallel()
	const added = "hosts:\n  local:\n    url: http://a.test/v1\nmodel: local:m\n"
	for before, want := range map[string]string{
		"":                   added,
		"# mine\n\n# more":   "# mine\n\n# more\n" + added,
		"---\n# mine\n":      "---\n# mine\n" + added,
		"max_steps:   5 # x": "max_steps:   5 # x\n" + added,

		"\uFEFF# é\r\nmodel:  'a:b' # old\r\n\r\nhosts:\r\n    x:\r\n        url: http://x\r\n\r\n# end\r\n": "\uFEFF# é\r\nmodel:  local:m # old\r\n\r\n" +
			"hosts:\r\n    x:\r\n        url: http://x\r\n    local:\r\n      url: http://a.test/v1\r\n\r\n# end\r\n",
		"model:\nhosts: # none\n": "model: local:m\nhosts: # none\n  local:\n    url: http://a.test/v1\n",
		"hosts: {local: {url: http://old, key_env: K}}  # c\nmodel: a:b\n": "hosts: {local: {url: http://a.test/v1, key_env: K}}  # c\nmodel: local:m\n",
		"{ model: local:m, env: {pass: [A, B]} }\n":                        "{ model: local:m, env: {pass: [A, B]}, hosts: {local: {url: 'http://a.test/v1'}} }\n",
	} {
		path := savedAs(t, before, 0o600)
		err := config.Edit(path, localHost())
		if got, _ := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%q became\n%q, %v; want\n%q", before, got, err, want)
		}
	}
}

func TestEditWritesThroughALinkAndKeepsTheMode(t *testing.T) {
	t.Parallel()
	target, link := savedAs(t, "# dotfiles\n", 0o600), filepath.Join(t.TempDir(), "config.yml")
	if err := errors.Join(os.Chmod(target, 0o640), os.Symlink(target, link), config.Edit(link, localHost())); err != nil {
		t.Fatal(err)
	}
	settings, err := config.Load(target)
	info, _ := os.Stat(target)
	if to, _ := os.Readlink(link); err != nil || settings.Model != "local:m" || to != target || info.Mode().Perm() != 0o640 {
		t.Errorf("model %q, link to %q, mode %v, %v", settings.Model, to, info.Mode(), err)
	}
}

func TestEditRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		before, want string
		mode         os.FileMode
	}{
		{"model: [\n", "config.yml:", 0o600},
		{"- a list\n", "cannot safely change", 0o600},
		{"hosts:\n  local: &h {url: &u http://x}\n  other: *h\n", "set this in it yourself: {hosts:", 0o600},
		{"max_steps: 0\n", "would not load", 0o600},
		{"model: a:b\n", "read-only", 0o400},
	} {
		path := savedAs(t, test.before, test.mode)
		err := config.Edit(path, localHost())
		if got, _ := os.ReadFile(path); err == nil || !strings.Contains(hint.Text(err), test.want) || string(got) != test.before {
			t.Errorf("%q became %q, %v; want %q", test.before, got, err, test.want)
		}
	}
}
