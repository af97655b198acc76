package pack_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"chi/engine/bundle"
	"chi/engine/bundle/bundletest"
	"chi/engine/bundle/pack"
)

func source() bundletest.Files {
	return bundletest.Files{
		"manifest.yml": "name: a\nversion: 1.10\nplugin: {file: plugin.js}\nscripts: {p.js: }\nfiles: {kept.md: {description: d}, gone.md: }\n" +
			"context_providers: [{match: x, name: x, script: p.js}]\n",
		"plugin.js": "code", "scripts/p.js": "", "kept.md": "kept", "gone.md": "", "LICENSE": "", "test/a.test.js": "", "try.yml": "",
	}
}

func TestTheSameInputGivesTheSameBytesAndInstalls(t *testing.T) {
	t.Parallel()
	files := source()
	files["manifest.yml"] = strings.Replace(files["manifest.yml"], "plugin.js", "plugin.js, sha256: stale", 1)
	for out, name := range map[string]string{"/dist": "/dist/a-1.10.zip", "/x.tar": "/x.tar", "/x.tgz": "/x.tgz"} {
		var archives []string
		for i := range 2 {
			registry, dir := bundletest.Registry(t.TempDir()), files.Folder(t)
			bundletest.Must(t, os.Chtimes(dir+"/plugin.js", time.Time{}, time.Unix(int64(i)*1e9, 0)))
			packed, err := pack.Folder(registry, dir)
			bundletest.Must(t, err)
			path, err := packed.Write(dir + out)
			bundletest.Must(t, err)
			got := slices.Sorted(maps.Keys(packed.Files))
			if path != dir+name || len(packed.Warnings) != 1 || strings.Join(got, " ") != "LICENSE gone.md kept.md manifest.yml plugin.js scripts/p.js" {
				t.Errorf("wrote %s with %q; warnings %q", path, got, packed.Warnings)
			}
			bundletest.Install(t, registry, path, bundle.InstallOptions{})
			archives = append(archives, bundletest.Read(path))
		}
		if archives[0] != archives[1] {
			t.Errorf("two builds of %s differ", name)
		}
	}
}

func TestOwn(t *testing.T) {
	t.Parallel()
	registry := bundletest.Registry(t.TempDir())
	if _, err := pack.Own(registry, "mine", ""); err == nil {
		t.Error("packed nothing")
	}
	bundletest.Install(t, registry, source().Folder(t), bundle.InstallOptions{})
	bundletest.Install(t, registry, bundletest.Files{"manifest.yml": "name: b\nversion: 1", "others.md": ""}.Folder(t), bundle.InstallOptions{})
	memories := bundletest.Files{"own.md": "own", "kept.md": "edited"}.Write(t, registry.Dirs.Memories())
	bundletest.Must(t, os.Remove(memories+"/gone.md"))
	for name, want := range map[string]string{"a": "kept.md manifest.yml own.md plugin.js scripts/p.js", "mine": "manifest.yml own.md"} {
		packed, err := pack.Own(registry, name, "")
		bundletest.Must(t, err)
		if got := strings.Join(slices.Sorted(maps.Keys(packed.Files)), " "); got != want {
			t.Errorf("%s holds %s", name, got)
		}
		path, err := packed.Write(t.TempDir())
		bundletest.Must(t, err)
		other := bundletest.Registry(t.TempDir())
		bundletest.Install(t, other, path, bundle.InstallOptions{})
		entry, err := other.Entry(name)
		bundletest.Must(t, err)
		if name == "a" && (len(entry.Bundle.Manifest.Providers) != 1 || entry.Memories[0].Description != "d" || bundletest.Read(other.Dirs.Memories(), "kept.md") != "edited") {
			t.Errorf("installed as %+v", entry)
		}
	}
}
