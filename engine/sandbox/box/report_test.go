package box

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chi/engine/fspath"
	"chi/engine/sandbox"
)

func TestRefusedFiles(t *testing.T) {
	root := fspath.Resolve(t.TempDir())
	if err := os.WriteFile(filepath.Join(root, "my key"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	policy := sandbox.Policy{Read: []string{"/"}, Write: []string{root + "/project"}, Hide: []string{root + "/my key"}}
	for line, want := range map[string]string{
		"tail: cannot open 'ROOT/my key' for reading: Permission denied":       "reading ROOT/my key",
		"python3: can't open file 'ROOT/my key': [Errno 13] Permission denied": "reading ROOT/my key",
		`error: open("ROOT/my key"): Permission denied`:                        "reading ROOT/my key",
		"Error: EACCES: permission denied, mkdir 'ROOT/new'":                   "writing ROOT/new",
		"mkdir: cannot create directory ‘../new’: Permission denied":           "writing ROOT/new",
		"/bin/sh: 1: cannot create ROOT/new: Permission denied":                "writing ROOT/new",
		"go: open ROOT/new: permission denied":                                 "writing ROOT/new",
		"/bin/bash: line 1: script: Permission denied":                         "",
		"bash: line 1: bin/script: Permission denied":                          "",
		"git@example.invalid: Permission denied (publickey).":                  "",
		"cat: ROOT/new: No such file or directory":                             "",
	} {
		files, _ := refusedFiles(strings.ReplaceAll(line, "ROOT", root), root+"/project", policy)
		if got := strings.TrimPrefix(Report{Files: files}.Refused(true), "the sandbox refused "); got != strings.ReplaceAll(want, "ROOT", root) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
