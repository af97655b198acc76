// Package bundletest sets up folders and a registry for tests.
package bundletest

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/fspath"
)

// Files are contents by slash path.
type Files map[string]string

// FS holds the files in memory, as for Registry.Shipped.
func (f Files) FS() fstest.MapFS {
	folder := fstest.MapFS{}
	for path, text := range f {
		folder[path] = &fstest.MapFile{Data: []byte(text)}
	}
	return folder
}

// Write puts the files in dir, and returns dir.
func (f Files) Write(tb testing.TB, dir string) string {
	tb.Helper()
	for path, text := range f {
		Must(tb, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		Must(tb, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
	}
	return dir
}

// Folder puts the files in a temporary folder, whose path holds no links.
func (f Files) Folder(tb testing.TB) string {
	tb.Helper()
	return f.Write(tb, fspath.Resolve(tb.TempDir()))
}

// Registry returns a registry with nothing shipped, in the given home.
func Registry(home string) bundle.Registry {
	return bundle.Registry{
		Dirs:    config.Dirs{Home: home, Temp: home, Config: home + "/.config/chi", State: home + "/.local/state/chi"},
		Project: config.Project{Cwd: home + "/project"},
		Now:     func() time.Time { return time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC) },
	}
}

// Install installs a folder, an archive or a shipped bundle.
func Install(tb testing.TB, registry bundle.Registry, source string, opts bundle.InstallOptions) bundle.Report {
	tb.Helper()
	src, err := registry.Open(tb.Context(), source, "/")
	Must(tb, err)
	report, err := registry.Install(src, opts)
	Must(tb, err)
	return report
}

// Read returns the text of a file, or "" if there is none.
func Read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

// Must ends the test if err is set.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
