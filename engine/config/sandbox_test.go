package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"chi/engine/hostname"
)

func loadSandbox(t *testing.T, text string) (Sandbox, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	config, err := Load(path)
	return config.Sandbox, err
}

func TestSandbox(t *testing.T) {
	for text, want := range map[string]Sandbox{
		"":                      {Mode: SandboxOn},
		"sandbox:":              {Mode: SandboxOn},
		"sandbox:\n  mode:":     {Mode: SandboxOn},
		"sandbox: off":          {Mode: SandboxOff},
		"sandbox: {mode: on}":   {Mode: SandboxOn},
		"sandbox: {mode: off}":  {Mode: SandboxOff},
		"sandbox: {hide: ~/no}": {Mode: SandboxOn, Hide: []string{"~/no"}},
		"\ufeffsandbox:\r\n  mode: read-only\r\n  read: [/a]\r\n  write: [../b]\r\n  hosts: [A.example:8, '*.b.example']\r\n": {
			Mode: SandboxReadOnly, Read: []string{"/a"}, Write: []string{"../b"}, Hosts: []hostname.Host{{Name: "a.example", Port: 8}, {Name: "*.b.example"}},
		},
	} {
		if got, err := loadSandbox(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestBadSandboxNamesItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"mode: false":                "want on, read-only or off",
		"mode: readonly":             "want on, read-only or off",
		"mode: ''":                   "want on, read-only or off",
		"mode: [off]":                "want text",
		"hdie: [~/x]":                `"hide"`,
		"hide: [~]":                  "empty",
		"hide: [$HOME/x]":            "only a shell",
		"hide: ['~/*.pem']":          "wildcard",
		"hide: ~/a, ~/b":             "several paths",
		"write: true":                "list of paths",
		"read: {a: b}":               "want text",
		"hosts: [https://a.example]": "URL",
		"hosts: [a.*.example]":       "not a host",
	} {
		_, err := loadSandbox(t, "sandbox:\n  "+line)
		if err == nil || !strings.Contains(err.Error(), "config.yml:2") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 2 and %q", line, err, want)
		}
	}
}
