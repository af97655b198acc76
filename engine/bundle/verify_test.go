package bundle_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"chi/engine/bundle"
	"chi/engine/bundle/bundletest"
)

func TestWhatWasOpenedIsWhatLoads(t *testing.T) {
	t.Parallel()
	w, dir := newWorld(t), demo("permissions: {model: true}").Folder(t)
	src, err := w.Open(t.Context(), filepath.Base(dir), filepath.Dir(dir))
	w.must(err)
	files{"plugin.js": "swapped after consent"}.Write(t, dir)
	_, err = w.Install(src, options{})
	w.must(err)

	before := w.snapshot()
	b := w.loaded("demo")
	w.equal("the home after loading", w.snapshot(), before)
	w.equal("code", b.Code, map[string][]byte{"plugin.js": []byte("plugin\n"), "hooks/guard.js": []byte("hook\n"), "scripts/run": []byte("#!/bin/sh\n")})
	w.equal("rules", string(b.Rules[0].Data)+string(b.Rules[1].Data), "# z\n# a\n")
	w.equal("granted", b.Granted.Model != "", true)
	w.equal("memories", w.entry("demo").Memories, []bundle.Memory{{Name: "notes", Description: "How we work"}})
	info, err := os.Stat(b.Dir + "/scripts/run")
	w.must(err)
	w.equal("mode", info.Mode(), os.FileMode(0o700))
	for name, want := range map[string]string{"data/words.txt": "words", "run": "#!/bin/sh\n", "./notes.md": "a\nb\nc\n"} {
		data, err := b.Asset(name)
		w.must(err)
		w.equal(name, string(data), want)
	}
	_, err = b.Asset("../install.json")
	w.fails(err, "does not list")

	w.must(b.VerifyScripts())
	files{"scripts/run": "changed", "data/words.txt": "changed"}.Write(t, b.Dir)
	w.fails(b.VerifyScripts(), "scripts/run has changed")
	_, err = b.Asset("data/words.txt")
	w.fails(err, "data/words.txt has changed")
}

func TestAChangedFileStopsTheBundleUntilItIsReinstalled(t *testing.T) {
	t.Parallel()
	w, dir := newWorld(t), demo("").Folder(t)
	w.install(dir, options{})
	for path, text := range map[string]string{
		"manifest.yml": "name: demo\nversion: 1", "plugin.js": "Plugin\n", "hooks/guard.js": "hook\r\n", "scripts/run": "", "guardrails/a.yml": "",
	} {
		files{path: text}.Write(t, w.loaded("demo").Dir)
		entry := w.entry("demo")
		w.fails(entry.Err, "bundle demo: "+path+" has changed", "chi bundle install "+dir)
		if path == "hooks/guard.js" {
			w.fails(entry.Err, "only its line endings")
		}
		rulesLost := path == "guardrails/a.yml"
		w.equal(path, []bool{entry.Bundle == nil, entry.Required, entry.HasRules, entry.RulesErr != nil, entry.Rules == nil}, []bool{true, true, true, rulesLost, rulesLost})
		w.equal("state", stateOf(w.status("demo"), path), bundle.StateModified)
		differences, err := w.Diff(t.Context(), "demo", "")
		w.must(err)
		w.equal("differences", []any{len(differences), differences[0].Path, differences[0].Note != ""}, []any{1, path, path == "hooks/guard.js"})
		w.equal("repair", actions(w.install(dir, options{})), "updated "+path)
	}
}

func TestARecordThatCannotBeReadFailsClosed(t *testing.T) {
	t.Parallel()
	for record, want := range map[string]string{"{": "damaged", `{"format": 1}`: "damaged", "": "has no install.json", `{"format": 99}`: "newer chi"} {
		w, dir := newWorld(t), demo("").Folder(t)
		w.install(dir, options{})
		w.install("cost-cap", options{})
		for _, name := range []string{"demo", "cost-cap"} {
			path := w.recordPath(name)
			if w.must(os.Remove(path)); record != "" {
				w.must(os.WriteFile(path, []byte(record), 0o600))
			}
			entry, guards := w.entry(name), name == "demo"
			w.fails(entry.Err, "bundle "+name, want)
			w.equal(name, []bool{entry.Required, entry.HasRules, entry.RulesErr != nil}, []bool{guards, guards, guards})
		}
		if want != "newer chi" {
			w.install(dir, options{})
			w.loaded("demo")
			continue
		}
		w.fails(w.tryInstall(dir, options{Force: true}), want)
		_, err := w.Uninstall("demo", "", false)
		w.fails(err, want, "--force")
		w.equal("the record", bundletest.Read(w.recordPath("demo")), record)
		w.uninstall("demo", true)
		w.equal("the memory", w.memory("notes.md"), "a\nb\nc\n")
	}
}

func TestFromFolderIgnoresHashes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	dir := files{"manifest.yml": "name: a\nversion: 1\nplugin: {file: p.ts, sha256: stale}\npermissions: {mcp: true}", "p.ts": "12345"}.Folder(t)
	b, err := w.FromFolder(dir)
	w.must(err)
	w.equal("bundle", []any{b.Dir, string(b.Code["p.ts"]), b.Granted.MCP}, []any{dir, "12345", true})
	w.MaxSourceBytes = 4
	_, err = w.FromFolder(dir)
	w.fails(err, "p.ts is too large")
	w.fails(w.tryInstall(dir, options{IgnoreHashes: true}), "p.ts is too large")
}

func BenchmarkActive(b *testing.B) {
	for _, count := range []int{0, 10} {
		b.Run(fmt.Sprint(count, " bundles"), func(b *testing.B) {
			w := newWorld(b)
			for i := range count {
				manifest := fmt.Sprintf("name: b%d\nversion: 1\nplugin: plugin.js\npermissions: {read: ['{project}/**']}", i)
				w.install(files{"manifest.yml": manifest, "plugin.js": "export default () => {}"}.Folder(b), options{})
			}
			for b.Loop() {
				_, err := w.Active()
				w.must(err)
			}
		})
	}
}
