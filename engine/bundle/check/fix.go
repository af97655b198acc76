package check

import (
	"os"
	"path/filepath"
	"slices"

	"chi/engine/bundle"
	"chi/engine/bundle/rewrite"
	"chi/engine/disk"
	"chi/engine/fspath"
)

// Fix gives each listed file in dir its right hash, and lists the unlisted
// ones, except a hook whose event its name does not tell. It returns what it
// did, a line each. A folder whose manifest has a fault is left to Folder to explain.
func Fix(dir string) ([]string, error) {
	f := open(dir)
	if f.manifest == nil || slices.ContainsFunc(f.findings, func(found Finding) bool { return found.Code == bundle.CodeManifest }) {
		return nil, nil
	}
	var entries []rewrite.Entry
	var done []string
	for _, entry := range rewrite.Stale(f.manifest, f.files) {
		entries, done = append(entries, entry), append(done, "hashed "+entry.Path)
	}
	for _, file := range f.unlisted() {
		if f.canList(file) {
			entry := rewrite.Entry{Listed: file, Data: f.files[file.Path].Data}
			if file.Kind == bundle.HookFile {
				entry.Event = eventOf(file)
			}
			entries, done = append(entries, entry), append(done, "listed "+file.Path)
		}
	}
	if len(entries) == 0 {
		return nil, nil
	}
	data, err := rewrite.List(f.files[bundle.ManifestFile].Data, entries)
	if err != nil {
		return nil, err
	}
	path := fspath.Resolve(filepath.Join(dir, bundle.ManifestFile))
	info, err := os.Stat(path)
	if err == nil {
		err = disk.Replace(path, data, info.Mode().Perm())
	}
	if err != nil {
		return nil, err
	}
	return done, nil
}
