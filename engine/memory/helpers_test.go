package memory_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chi/builtins/sessiontest"
	"chi/engine/bundle/bundletest"
	"chi/engine/config"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/memory"
)

func TestMain(m *testing.M) { sessiontest.Main(m) }

type (
	files = bundletest.Files
	args  = map[string]any
)

// A user has a home and, beside it, a repository.
type user struct {
	tb testing.TB
	memory.Options
}

func newUser(tb testing.TB) *user {
	tb.Helper()
	root := fspath.Resolve(tb.TempDir())
	repo := files{".git/HEAD": ""}.Write(tb, filepath.Join(root, "repo"))
	dirs, err := config.FindDirs(config.Environ{"HOME=" + root + "/home"})
	bundletest.Must(tb, err)
	return &user{tb, memory.Options{Dirs: dirs, Project: config.FindProject(repo), Types: `declare module "chi" {}`}}
}

func (u *user) systemDir() string  { return u.Dirs.Memories() }
func (u *user) projectDir() string { return u.Dirs.ProjectMemories(u.Project) }

func (u *user) system(f files) *user  { f.Write(u.tb, u.systemDir()); return u }
func (u *user) project(f files) *user { f.Write(u.tb, u.projectDir()); return u }

func (u *user) open() session {
	u.tb.Helper()
	library, err := memory.Open(u.Options)
	bundletest.Must(u.tb, err)
	return session{u.tb, library, "m"}
}

// A session is a library under one model.
type session struct {
	tb testing.TB
	*memory.Library
	model string
}

func (s session) under(model string) session { s.model = model; return s }

// call returns what the model would read; that of a failure starts with "error: ".
func (s session) call(name string, arguments args) string {
	data, _ := json.Marshal(arguments)
	for _, offered := range s.Tools(func() string { return s.model }) {
		if offered.Name != name {
			continue
		}
		checked, err := offered.Schema.Check(data)
		if err != nil {
			return "error: " + err.Error()
		}
		result, err := offered.Run(s.tb.Context(), checked)
		if err != nil {
			return "error: " + hint.Text(err)
		}
		return result.Text
	}
	return "error: no tool " + name
}

func (s session) read(name string) string     { return s.call("memory_read", args{"name": name}) }
func (s session) write(arguments args) string { return s.call("memory_write", arguments) }

// index returns the lines of the index but for the built-in ones.
func (s session) index() string {
	_, text, _ := strings.Cut(s.Prompt(s.model), "<memories>\n")
	text, _, _ = strings.Cut(text, "</memories>")
	var own strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "chi-") {
			own.WriteString(line)
		}
	}
	return strings.TrimSuffix(own.String(), "\n")
}

func (s session) warnings() string { return strings.Join(s.Warnings(), "\n") }

func skill(description string) string { return "---\ndescription: " + description + "\n---\nSteps.\n" }

func link(tb testing.TB, target, path string) {
	tb.Helper()
	bundletest.Must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	bundletest.Must(tb, os.Symlink(target, path))
}

func same(tb testing.TB, got, want string) {
	tb.Helper()
	if got != want {
		tb.Errorf("got %q, want %q", got, want)
	}
}

func has(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("want %q in:\n%.2000s", part, text)
		}
	}
}

func lacks(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			tb.Errorf("want no %q in:\n%.2000s", part, text)
		}
	}
}
