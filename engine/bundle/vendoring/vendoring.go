// Package vendoring copies the npm packages that a bundle imports into its
// vendor/ folder, as modules that need no Node. It runs none of their code.
package vendoring

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"chi/engine/bundle"
	"chi/engine/bundle/rewrite"
	"chi/engine/bundle/tree"
	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/script/imports"
)

// banner starts every file that is written here. No file without it is replaced or removed.
const banner = "// Written by chi bundle vendor. Do not edit."

// A Report says what Update did.
type Report struct {
	// Packages are those whose code is now in vendor/, dependencies included, by name.
	Packages []Package
	// Files are all that it wrote or found up to date, and Removed those no longer needed.
	Files    tree.Tree
	Removed  []string
	Warnings []string
}

// Update makes vendor/ and the manifest in dir, an absolute path, hold what the
// bundle's code imports. If a package cannot be vendored, nothing is changed.
// The registry supplies the limits.
func Update(registry bundle.Registry, dir string) (Report, error) {
	if err := bundle.CheckFolder(dir); err != nil {
		return Report{}, err
	}
	dir = fspath.Resolve(dir)
	present, err := tree.Read(os.DirFS(dir))
	if err != nil {
		return Report{}, fmt.Errorf("%s: %w", dir, err)
	}
	manifest, err := bundle.ParseManifest(bundle.ManifestFile, present[bundle.ManifestFile].Data)
	if err != nil {
		return Report{}, err
	}
	wanted, err := findImports(manifest, present)
	if err != nil {
		return Report{}, err
	}
	// A module that the author put in vendor/ and listed stands for its package.
	var kept []string
	for _, path := range manifest.Paths(bundle.VendorFile) {
		if isAuthors(present, path) {
			kept = append(kept, path)
		}
	}
	maps.DeleteFunc(wanted, func(specifier, _ string) bool { return slices.Contains(kept, imports.Vendored(specifier)) })

	report, err := build(dir, wanted)
	if err != nil {
		return Report{}, err
	}
	for _, path := range manifest.Paths(bundle.VendorFile) {
		if _, needed := report.Files[path]; !needed && !slices.Contains(kept, path) {
			report.Removed = append(report.Removed, path)
		}
	}
	listing, err := relist(registry, present, report)
	if err != nil {
		return Report{}, err
	}
	return report, save(dir, present, report, listing)
}

func isAuthors(present tree.Tree, path string) bool {
	file, exists := present[path]
	return exists && !bytes.HasPrefix(bytes.TrimPrefix(file.Data, []byte("\uFEFF")), []byte(banner))
}

// relist returns the manifest with the report's files, if they can be written and loaded.
func relist(registry bundle.Registry, present tree.Tree, report Report) (listing []byte, err error) {
	listing = present[bundle.ManifestFile].Data
	if len(report.Removed) > 0 {
		if listing, err = rewrite.Unlist(listing, bundle.VendorFile, report.Removed); err != nil {
			return nil, err
		}
	}
	var entries []rewrite.Entry
	for _, path := range slices.Sorted(maps.Keys(report.Files)) {
		entry := rewrite.Entry{Listed: bundle.Listed{Path: path, Kind: bundle.VendorFile}, Data: report.Files[path].Data}
		if isAuthors(present, path) {
			return nil, hint.With(fmt.Errorf("%s is in the way: chi bundle vendor did not write it", path), "move it or remove it")
		}
		if err := registry.CheckSize(entry.Listed, entry.Data); err != nil {
			return nil, hint.With(err, "import only the parts of the package that you need, by their own paths")
		}
		entries = append(entries, entry)
	}
	if len(entries) > 0 {
		if listing, err = rewrite.List(listing, entries); err != nil {
			return nil, err
		}
	}
	_, err = bundle.ParseManifest(bundle.ManifestFile, listing)
	return listing, err
}

// save writes the manifest after the files that it gains, and before it removes those that it loses.
func save(dir string, present tree.Tree, report Report, listing []byte) error {
	write := func(name string, data []byte) error {
		if bytes.Equal(present[name].Data, data) {
			return nil
		}
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if info, err := os.Stat(path); err == nil {
			mode = info.Mode().Perm()
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { //nolint:gosec // source code, in the author's own folder
			return err
		}
		return disk.Replace(path, data, mode)
	}
	for name, file := range report.Files {
		if err := write(name, file.Data); err != nil {
			return err
		}
	}
	if err := write(bundle.ManifestFile, listing); err != nil {
		return err
	}
	for _, name := range report.Removed {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// Removing a folder fails while it holds anything.
		for folder := filepath.Dir(name); folder != "." && os.Remove(filepath.Join(dir, folder)) == nil; {
			folder = filepath.Dir(folder)
		}
	}
	return nil
}
