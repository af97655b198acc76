package bundle_test

import (
	"io/fs"
	"os"
	"reflect"
	"strings"
	"testing"

	"chi/engine/bundle"
	"chi/engine/bundle/bundletest"
	"chi/engine/hint"
)

type (
	files   = bundletest.Files
	options = bundle.InstallOptions
)

func shipped() files {
	return files{
		"guardrails/manifest.yml": "name: guardrails\nversion: 1\nguardrails: {r.yml: }", "guardrails/guardrails/r.yml": "[]",
		"cost-cap/manifest.yml": "name: cost-cap\nversion: 1\nplugin: plugin.js\npermissions: {model: true}", "cost-cap/plugin.js": "one",
		"core/manifest.yml": "name: core\nversion: 1\nincludes: [guardrails, cost-cap]",
	}
}

// demo has a file of every kind. Extra is added to its manifest.
func demo(extra string) files {
	return files{
		"manifest.yml": `name: demo
version: 1.10
plugin: {file: plugin.js}
hooks:
  guard.js: {event: before_tool_call, required: true}
scripts: {run: }
guardrails: {z.yml: , a.yml: }
files:
  notes.md: {description: How we work}
  data/words.txt:
` + extra,
		"plugin.js": "plugin\n", "hooks/guard.js": "hook\n", "scripts/run": "#!/bin/sh\n", "guardrails/z.yml": "# z\n", "guardrails/a.yml": "# a\n",
		"notes.md": "a\nb\nc\n", "data/words.txt": "words", "try.yml": "",
	}
}

// A world is one user's home, with the test that it belongs to.
type world struct {
	bundle.Registry
	t testing.TB
}

func newWorld(tb testing.TB) *world {
	tb.Helper()
	w := &world{bundletest.Registry(files{}.Folder(tb)), tb}
	w.Shipped = shipped().FS()
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	bundletest.Must(w.t, err)
}

func (w *world) install(source string, opts options) bundle.Report {
	w.t.Helper()
	return bundletest.Install(w.t, w.Registry, source, opts)
}

func (w *world) tryInstall(source string, opts options) error {
	src, err := w.Open(w.t.Context(), source, "/")
	if err == nil {
		_, err = w.Install(src, opts)
	}
	return err
}

func (w *world) tryUpgrade(source string, opts options) (bundle.Report, error) {
	src, err := w.OpenUpgrade(w.t.Context(), source, "/", opts.Scope)
	if err != nil {
		return bundle.Report{}, err
	}
	return w.Upgrade(src, opts)
}

func (w *world) upgrade(source string, opts options) bundle.Report {
	w.t.Helper()
	report, err := w.tryUpgrade(source, opts)
	w.must(err)
	return report
}

func (w *world) uninstall(name string, force bool) bundle.Report {
	w.t.Helper()
	report, err := w.Uninstall(name, "", force)
	w.must(err)
	return report
}

func (w *world) entry(name string) bundle.Entry {
	w.t.Helper()
	entry, err := w.Entry(name)
	w.must(err)
	return entry
}

func (w *world) loaded(name string) *bundle.Bundle {
	w.t.Helper()
	entry := w.entry(name)
	w.must(entry.Err)
	return entry.Bundle
}

func (w *world) status(name string) bundle.Status {
	w.t.Helper()
	statuses, err := w.Status(name)
	w.must(err)
	return statuses[0]
}

func (w *world) activeNames() string {
	w.t.Helper()
	entries, err := w.Active()
	w.must(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return strings.Join(names, " ")
}

func (w *world) memory(name string) string { return bundletest.Read(w.Dirs.Memories(), name) }

func (w *world) remember(name, text string) { files{name: text}.Write(w.t, w.Dirs.Memories()) }

// snapshot returns every file and folder in the home.
func (w *world) snapshot() files {
	all := files{}
	w.must(fs.WalkDir(os.DirFS(w.Dirs.Home), ".", func(path string, _ fs.DirEntry, err error) error {
		all[path] = bundletest.Read(w.Dirs.Home, path)
		return err
	}))
	return all
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if !reflect.DeepEqual(got, want) {
		w.t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (w *world) fails(err error, parts ...string) {
	w.t.Helper()
	if err == nil {
		w.t.Fatalf("no error; want %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(hint.Text(err), part) {
			w.t.Errorf("%q lacks %q", hint.Text(err), part)
		}
	}
}

// actions lists what happened to the files that were not skipped.
func actions(report bundle.Report) string {
	var lines []string
	for _, file := range report.Files {
		if file.Action != bundle.Skipped {
			lines = append(lines, string(file.Action)+" "+file.Path)
		}
	}
	return strings.Join(lines, ", ")
}

func stateOf(status bundle.Status, path string) bundle.State {
	for _, file := range status.Files {
		if file.Path == path {
			return file.State
		}
	}
	return ""
}

func (w *world) recordPath(name string) string {
	return w.Dirs.Bundles() + "/system/" + name + "/install.json"
}
