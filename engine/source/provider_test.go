package source_test

import (
	"context"
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"

	"chi/engine/bundle"
	"chi/engine/bundle/bundletest"
	"chi/engine/source"
)

// provider is a bundle for https://NAME.test/…, read by how: "cmd: …" or "script: read.js".
func provider(name, how string) files {
	return files{
		"manifest.yml": "name: " + name + "\nversion: 1\npermissions: {shell: true}\nscripts: {read.js: '', words: ''}\n" +
			"context_providers:\n  - match: '^https://" + name + `\.test/(.*)'` + "\n    name: 't-\\1'\n    why: a ticket\n    " + how,
		"scripts/read.js": `"first"`,
		"scripts/words":   "#!/bin/sh\nprintf '[%s]' \"$@\"",
	}
}

func (w *world) install(f files) {
	bundletest.Install(w, w.registry, f.Folder(w), bundle.InstallOptions{})
}

func (w *world) installDev(dir string) {
	src, err := w.registry.OpenDev(dir, "/")
	w.must(err)
	_, err = w.registry.Install(src, bundle.InstallOptions{})
	w.must(err)
}

func (w *world) match(url string) (spec, error) {
	active, err := w.registry.Active()
	w.must(err)
	return source.MatchURL(active, url)
}

func (w *world) addURL(url string) string {
	w.Helper()
	s, err := w.match(url)
	w.must(err)
	return w.add(w.Session, s).Name
}

// scriptsReturnTheirText takes each script's verified text for the JSON that it returns.
func (w *world) scriptsReturnTheirText() (last *source.ProviderInput) {
	last = new(source.ProviderInput)
	w.fetcher.RunScript = func(_ context.Context, entry bundle.Entry, script string, input source.ProviderInput) (json.RawMessage, error) {
		*last = input
		return entry.Bundle.Code[script], nil
	}
	return last
}

func TestMatchURL(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, err := w.match("https://a.test/7")
	w.fails(err, "no installed bundle has a context provider")
	second := provider("b", "script: read.js")
	second["manifest.yml"] = strings.Replace(second["manifest.yml"], "//b", "//[ab]", 1)
	w.install(second)
	w.install(provider("a", "script: read.js"))
	_, err = w.match("https://c.test/7")
	w.fails(err, "the bundles with providers are: a, b;")

	got, _ := w.match(" https://a.test/7\r\n")
	w.equal("first match", got, spec{Name: "t-7", URL: "https://a.test/7", Provider: "a", Why: "a ticket", EverySeconds: 300})
	w.equal("a name is made valid", w.addURL(`https://a.test/ABC_1/../é\1`), "t-abc-1-1")
	long := "https://a.test/" + strings.Repeat("x", 60)
	w.equal("long names stay distinct", []int{len(w.addURL(long + "1")), len(w.addURL(long + "2"))}, []int{40, 40})
}

func TestPlaceholdersStayOneWord(t *testing.T) {
	t.Parallel()
	const url = "https://a.test/a b  'c' \"d\" $(touch ran) `touch ran`; touch ran & $HOME * \\ {bundle_dir} %s !"
	w := newWorld(t)
	dir := provider("a", "cmd: date").Write(t, files{}.Folder(t)+`/it's "a" $dir`)
	w.must(os.Chmod(dir+"/scripts/words", 0o700))
	w.installDev(dir)
	name := w.addURL(url)
	run := func(template string) source.Source {
		files{"manifest.yml": provider("a", "cmd: "+strconv.Quote(template))["manifest.yml"]}.Write(t, dir)
		return w.refresh(name)
	}
	for template, want := range map[string]string{
		`{bundle_dir}/scripts/words {url} --at={url}x`:    "[U][--at=Ux]",
		`"{bundle_dir}/scripts/words" "{url}" "'{url}x'"`: "[U]['Ux']",
		`'{bundle_dir}/scripts/words' '{url}' '"{url}"'`:  `[U]["U"]`,
		`printf '[%s]' "$(printf %s {url})" $'\t{url}\t'`: "[U][\tU\t]",
		"printf '[%s]' \"`printf %s '{url}'`\" # {url}":   "[U]",
		`url=x; printf '[%s]' ${url} \{url} {other}`:      "[x][{url}][{other}]",
		"cat <<END\n'{url}' $(printf %s {url})\nEND":      "'U' U\n",
	} {
		got := run(template)
		w.equal(template, []string{got.Error, w.text(got)}, []string{"", strings.ReplaceAll(want, "U", url)})
	}
	w.fails(run("cat <<'END'\n{url}\nEND").Err(), "quoted here-document")
	w.fails(run("echo '{url}").Err(), "not valid shell")
	_, err := os.Stat(w.fetcher.Dir + "/ran")
	w.equal("the URL was never run", os.IsNotExist(err), true)
}

func TestAScriptProviderUnderADevInstall(t *testing.T) {
	t.Parallel()
	w, dir := newWorld(t), provider("a", "script: read.js").Folder(t)
	input := w.scriptsReturnTheirText()
	w.installDev(dir)
	name, url := w.addURL("https://a.test/7"), "https://a.test/7"
	w.equal("first", w.text(w.refresh(name)), "first")
	w.equal("input", *input, source.ProviderInput{Name: "t-7", URL: url, Groups: []string{url, "7"}})

	edit := func(returned string) source.Source {
		files{"scripts/read.js": returned}.Write(t, dir)
		return w.refresh(name)
	}
	got := edit(`{"text":"second","hint":"look"}`)
	w.equal("edited", []string{w.text(got), got.CurrentHint(), *input.Previous}, []string{"second", "look", "first"})
	w.equal("a string is never an envelope", w.text(edit(`"{\"text\":\"x\"}"`)), `{"text":"x"}`)
	w.fails(edit(`null`).Err(), "returned no text")
	w.fails(edit(`{"text":"a","title":"b"}`).Err(), `unknown key "title"`)
	w.fails(edit(strconv.Quote(strings.Repeat("x", source.MaxBytes+1))).Err(), "larger than 1 MiB")

	provider("a", "script: read.js").Write(t, dir)
	files{"manifest.yml": "name: a\nversion: 2"}.Write(t, dir)
	w.fails(w.refresh(name).Err(), "no longer has a provider")
}

func TestAChangedOrUninstalledBundleRunsNothing(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"script: read.js", "cmd: sh {bundle_dir}/scripts/words {url}"} {
		w := newWorld(t)
		w.scriptsReturnTheirText()
		w.install(provider("a", how))
		w.add(w.Session, spec{Name: "own", Cmd: "sh {bundle_dir}/scripts/words {url}", Bundle: "a"})
		name := w.addURL("https://a.test/7")
		before := w.text(w.refresh(name))
		w.equal("a bundle's own command", w.text(w.refresh("own")), "[{url}]")

		entry, err := w.registry.Entry("a")
		w.must(err)
		w.must(os.Remove(entry.Bundle.Dir + "/scripts/words"))
		files{"scripts/words": "echo changed"}.Write(t, entry.Bundle.Dir)
		w.fails(w.refresh(name).Err(), "scripts/words")
		w.fails(w.refresh("own").Err(), "scripts/words")

		_, err = w.registry.Uninstall("a", "", true)
		w.must(err)
		w.fails(w.refresh(name).Err(), `bundle "a" is not installed`)
		w.fails(w.refresh("own").Err(), `bundle "a" is not installed`)
		w.equal("the last good text", w.text(w.find(name)), before)
	}
}

func TestABundlesCommandNeedsTheShellGrant(t *testing.T) {
	t.Parallel()
	w, dir := newWorld(t), files{"manifest.yml": "name: a\nversion: 1"}.Folder(t)
	w.installDev(dir)
	provider("a", "cmd: echo $TOKEN").Write(t, dir)
	name := w.addURL("https://a.test/7")
	w.fails(w.refresh(name).Err(), "bundle a has no permission to run a command")

	w.installDev(dir)
	w.fetcher.BundleEnv = func(entry bundle.Entry) []string { return []string{"TOKEN=for-" + entry.Name} }
	w.equal("once granted", w.text(w.refresh(name)), "for-a\n")
}
