package bundle_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"chi/engine/bundle"
	"chi/engine/bundle/bundletest"
)

func TestInstallReportsEachFile(t *testing.T) {
	t.Parallel()
	w, source := newWorld(t), demo("needs: [{command: no-such-program, hint: brew it}]\npermissions: {model: true}")
	source["hooks/forgotten.js"] = ""
	dir, empty := source.Folder(t), w.snapshot()
	dry := w.install(dir, options{DryRun: true})
	w.equal("the home after a dry run", w.snapshot(), empty)
	report := w.install(dir, options{})
	w.equal("the dry run's report", dry, report)
	w.equal("asks", report.Asks.Model != "", true)
	w.equal("files", actions(report), "installed data/words.txt, installed guardrails/a.yml, installed guardrails/z.yml, "+
		"installed hooks/guard.js, installed manifest.yml, installed notes.md, installed plugin.js, installed scripts/run")
	w.equal("warnings", report.Warnings, []string{
		"hooks/forgotten.js is not listed in the manifest, so it is left out", "it needs no-such-program, which is not on PATH: brew it",
	})
	installed := w.snapshot()
	again := w.install(dir, options{})
	w.equal("again", []any{actions(again), len(again.Files), again.Asks.IsZero(), w.snapshot()}, []any{"", 8, true, installed})
}

func TestRefusalsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	named := func(name, rest string) string {
		return files{"manifest.yml": "version: 1\nname: " + name + "\n" + rest, "plugin.js": "a\r\n"}.Folder(t)
	}
	stale := named("a", "plugin: {file: plugin.js, sha256: '"+bundle.Hash([]byte("a\n"))+"'}")
	before := w.snapshot()
	w.fails(w.tryInstall(stale, options{}), "manifest.yml:3: plugin.js does not match", "only its line endings", "--force")
	w.fails(w.tryInstall(named("a", "plugin: gone.js"), options{Force: true}), "gone.js is listed, but missing")
	w.fails(w.tryInstall(named("Cost-Cap", ""), options{Force: true}), "shipped")
	w.fails(w.tryInstall(named("guardrails", ""), options{IgnoreHashes: true}), "shipped")
	w.fails(w.tryInstall(named("p", "includes: [cost-cap, nope]"), options{}), "neither shipped nor installed")
	w.fails(w.tryInstall("cost-cup", options{}), "the shipped bundles are core, cost-cap, guardrails")
	w.fails(w.tryInstall(t.TempDir(), options{}), "has no manifest.yml")
	w.equal("the home", w.snapshot(), before)

	w.equal("warnings under force", len(w.install(stale, options{Force: true}).Warnings), 1)
	w.equal("problem after a forced install", w.status("a").Problem, "")
	w.fails(w.tryInstall(named("A", ""), options{Force: true, Scope: bundle.Project}), "only by case")
	other := named("a", "permissions: {model: true}")
	w.fails(w.tryInstall(other, options{}), "another source, "+stale, "--force")
	w.install(other, options{Force: true})
	w.equal("what a stranger of the same name asks", w.install(named("a", "permissions: {model: true}"), options{Force: true}).Asks.Model != "", true)
	w.install(named("cost-cap", ""), options{IgnoreHashes: true})
}

func TestAFailureHalfwayIsUndone(t *testing.T) {
	t.Parallel()
	w, dir := newWorld(t), demo("").Folder(t)
	w.remember("own.md", "own")
	w.remember(".lock", "")
	// The last memory reads as absent while its folder is, and then cannot be written.
	absent := t.TempDir() + "/absent"
	w.must(os.Symlink(absent+"/"+strings.Repeat("x", 300), w.Dirs.Memories()+"/z.md"))
	broken := files{"manifest.yml": "name: demo\nversion: 2", "notes.md": "new", "own.md": "the bundle's", "z.md": "z"}.Folder(t)
	before := w.snapshot()
	w.fails(w.tryInstall(broken, options{Force: true}), "rename")
	w.equal("the home after a first install", w.snapshot(), before)

	w.must(os.Remove(absent))
	w.install(dir, options{})
	before = w.snapshot()
	_, err := w.tryUpgrade(broken, options{Force: true})
	w.fails(err, "rename")
	w.equal("the home after an upgrade", w.snapshot(), before)
}

func TestScopes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	dir := demo("scope: project").Folder(t)
	w.install(dir, options{})
	w.equal("memories", []string{bundletest.Read(w.Dirs.ProjectMemories(w.Project), "notes.md"), w.memory("notes.md")}, []string{"a\nb\nc\n", ""})
	elsewhere := *w
	elsewhere.Project.Cwd += "2"
	w.equal("elsewhere", elsewhere.activeNames(), "guardrails")

	w.install(dir, options{Scope: bundle.System})
	w.equal("active", []bundle.Scope{w.entry("demo").Scope, elsewhere.entry("demo").Scope}, []bundle.Scope{bundle.Project, bundle.System})
	list, err := w.List()
	w.must(err)
	w.equal("list", []bool{list[0].Active, list[1].Active, list[2].Default}, []bool{true, false, true})
	w.uninstall("demo", false)
	w.equal("after uninstalling", w.entry("demo").Scope, bundle.System)
	_, err = w.Uninstall("demo", bundle.Project, false)
	w.equal("not installed", errors.Is(err, bundle.ErrNotInstalled), true)
}

func TestGit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	path, _ := os.LookupEnv("PATH")
	w.Env = []string{"PATH=" + path, "HOME=" + w.Dirs.Home, "GIT_CONFIG_NOSYSTEM=1"}
	files{".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[core]\nautocrlf = true\nsafecrlf = false\n"}.Write(t, w.Dirs.Home)
	dir := demo("").Folder(t)
	git := func(args ...string) string {
		command := exec.CommandContext(t.Context(), "git", args...)
		command.Dir, command.Env = dir, w.Env
		out, err := command.Output()
		w.must(err)
		return strings.TrimSpace(string(out))
	}
	commit := func(plugin string) string {
		files{"plugin.js": plugin, ".gitattributes": "*.js eol=crlf export-ignore"}.Write(t, dir)
		git("add", ".")
		git("commit", "-m", plugin)
		return git("rev-parse", "HEAD")
	}
	git("init", "-b", "main")
	first := commit("one\n")
	git("tag", "-a", "v1", "-m", "v1")
	second := commit("two\n")
	w.Env = append(w.Env, "GIT_DIR=/nowhere")
	for _, c := range [][3]string{{"#v1", first, "one\n"}, {"#" + first[:8], first, "one\n"}, {"#" + first, first, "one\n"}, {"", second, "two\n"}, {"#main", second, "two\n"}} {
		w.install("file://"+dir+c[0], options{})
		w.equal(c[0], []string{w.status("demo").Origin.Commit, string(w.loaded("demo").Code["plugin.js"])}, c[1:])
	}
	for source, want := range map[string]string{"#nope": "nope", "#abcdef0": "no commit", "#--upload-pack=x": "not a branch", "/gone": "git failed", "/a.zip": "download it"} {
		w.fails(w.tryInstall("file://"+dir+source, options{}), want)
	}
	w.Env = w.Env[:3]
	commit("three\n")
	w.equal("upgrade", actions(w.upgrade("demo", options{})), "updated plugin.js")
	w.must(os.Symlink("plugin.js", dir+"/link"))
	commit("four\n")
	w.fails(w.tryInstall("file://"+dir, options{}), "symbolic link")
	left, err := os.ReadDir(w.Dirs.Compiled())
	w.must(err)
	w.equal("what is left of the clones", len(left), 0)
}
