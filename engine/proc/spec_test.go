package proc

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chi/engine/hint"
)

func TestLookUpAndEnvironment(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.Symlink("/usr/bin/env", filepath.Join(dir, "env")); err != nil {
		t.Fatal(err)
	}
	group := newGroup(t)
	if got, _ := run(t, group, Spec{Argv: []string{"./env"}, Dir: dir}); got != "" {
		t.Errorf("a nil Env gave %q", got)
	}
	if got, _ := run(t, group, Spec{Argv: []string{"env"}, Env: []string{"A=1", "PATH=/none:" + dir, "A=2"}}); got != "PATH=/none:"+dir+"\nA=2\n" {
		t.Errorf("got %q", got)
	}
	for _, env := range [][]string{nil, {"PATH="}, {"PATH=.::" + strings.Repeat("../", 20) + "usr/bin"}} {
		if _, err := Start(Spec{Argv: []string{"env"}, Dir: dir, Env: env}); !errors.Is(err, ErrNotFound) {
			t.Errorf("%q: %v", env, err)
		}
	}
}

// Not parallel: a fork elsewhere could hold a new script open, which makes it busy.
func TestStartErrors(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"crlf": "#!/bin/sh\r\n", "bare": "echo hi\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for want, spec := range map[string]Spec{
		"no program":          {},
		"install it":          {Argv: []string{"nowhere"}},
		"no such file":        {Argv: []string{"./nowhere"}, Dir: dir},
		"CRLF":                {Argv: []string{"./crlf"}, Dir: dir},
		"#!/bin/sh":           {Argv: []string{"./bare"}, Dir: dir},
		"chmod +x":            {Argv: []string{dir}},
		"cannot run in /none": {Argv: []string{"/bin/sh"}, Dir: "/none"},
		"not a directory":     {Argv: []string{"/bin/sh"}, Dir: filepath.Join(dir, "bare")},
		"NUL":                 {Argv: []string{"/bin/sh", "a\x00"}},
		"in a file":           {Argv: []string{"/bin/sh", strings.Repeat("x", 4<<20)}},
	} {
		if _, err := Start(spec); err == nil || !strings.Contains(hint.Text(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
