package bundle_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"chi/engine/bundle"
	"chi/engine/bundle/bundletest"
)

func (w *world) installDev(dir string, opts options) (bundle.Report, error) {
	src, err := w.OpenDev(dir, "/")
	if err != nil {
		return bundle.Report{}, err
	}
	return w.Install(src, opts)
}

func TestADevInstallUsesTheAuthorsFiles(t *testing.T) {
	t.Parallel()
	w, dir := newWorld(t), demo("permissions: {model: true, results: true}").Folder(t)
	report, err := w.installDev(dir, options{})
	w.must(err)
	w.equal("warnings", report.Warnings, []string{"scripts/run cannot be run as it is: chmod +x " + dir + "/scripts/run"})

	edited := demo("permissions: {model: true, shell: true}")
	edited["plugin.js"], edited["notes.md"] = "edited", "edited"
	edited.Write(t, dir)
	entry := w.entry("demo")
	b := entry.Bundle
	w.equal("bundle", []any{b.Dev, b.Dir, string(b.Code["plugin.js"])}, []any{true, dir, "edited"})
	w.equal("grant", []bool{b.Granted.Model != "", b.Granted.Results, b.Granted.Shell, entry.Ungranted.Shell}, []bool{true, false, false, true})
	w.must(w.GrantDev("demo", b.Manifest.Permissions))
	w.equal("after consent", w.loaded("demo").Granted.Shell, true)

	for _, c := range []struct {
		force bool
		want  string
	}{{false, "a\nb\nc\n"}, {true, "edited"}} {
		_, err = w.installDev(dir, options{Force: c.force})
		w.equal("memory", []any{w.memory("notes.md"), err}, []any{c.want, nil})
	}

	w.must(os.Remove(dir + "/scripts/run"))
	w.fails(w.entry("demo").Err, "manifest.yml:6: scripts/run is listed, but missing")
	files{"manifest.yml": "name: ["}.Write(t, dir)
	entry = w.entry("demo")
	w.fails(entry.RulesErr, "bundle demo", "manifest.yml:1")
	w.equal("broken", entry.Required, true)
	w.must(os.Rename(dir, dir+"-moved"))
	status := w.status("demo")
	w.equal("missing", []any{status.Missing, status.Origin.Location, strings.Contains(status.Hint, "uninstall")}, []any{true, dir, true})
	w.must(os.Rename(dir+"-moved", dir))
	w.uninstall("demo", true)
	w.equal("the author's folder", []string{bundletest.Read(dir, "plugin.js"), bundletest.Read(dir, "notes.md")}, []string{"edited", "edited"})
}

func TestDevRefusals(t *testing.T) {
	t.Parallel()
	w, dir, other := newWorld(t), demo("").Folder(t), demo("").Folder(t)
	for source, want := range map[string]string{"file:///a#b": "git URL", dir + "/plugin.js": "archive", "cost-cap": "shipped", "/no/such": "none at"} {
		_, err := w.installDev(source, options{})
		w.fails(err, want)
		w.equal("usage", errors.Is(err, bundle.ErrUsage), true)
	}
	force, wayOut := options{Force: true}, "chi bundle uninstall demo"
	w.install(dir, options{})
	_, err := w.installDev(dir, force)
	w.fails(err, "does not replace", wayOut)
	w.equal("usage", errors.Is(err, bundle.ErrUsage), false)
	w.fails(w.GrantDev("demo", w.loaded("demo").Granted), "not a dev install")
	w.uninstall("demo", false)

	_, err = w.installDev(dir, options{})
	w.must(err)
	_, err = w.installDev(other, force)
	w.fails(err, "dev install of "+dir, wayOut)
	w.fails(w.tryInstall(dir, force), "dev install", wayOut)
	for _, source := range []string{"demo", other} {
		_, err = w.tryUpgrade(source, force)
		w.fails(err, "dev install", wayOut)
	}
}
