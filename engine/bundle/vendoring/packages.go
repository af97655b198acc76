package vendoring

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/script/imports"
)

// maxPackageFile bounds a package.json or a licence.
const maxPackageFile = 4 << 20

// A Package is one from npm.
type Package struct {
	Name, Version string
	// License is the name that its package.json gives, or "".
	License string

	dir     string
	browser map[string]any
	notices string // the text of its licence files
}

// readPackage reads dir's package.json, if that is a package's and not one that only sets a folder's type.
func readPackage(dir string) (Package, bool) {
	var written struct {
		Name, Version    string
		License, Browser any
	}
	data, err := disk.Read(filepath.Join(dir, "package.json"), maxPackageFile)
	if err != nil || json.Unmarshal([]byte(plain.Text(data)), &written) != nil || written.Name == "" {
		return Package{}, false
	}
	if old, ok := written.License.(map[string]any); ok {
		written.License = old["type"]
	}
	license, _ := written.License.(string)
	browser, _ := written.Browser.(map[string]any)
	return Package{Name: plain.Line(written.Name, 214), Version: plain.Line(written.Version, 64), License: plain.Line(license, 200), dir: dir, browser: browser}, true
}

// ownerOf returns the package that holds the file at an absolute path, or the zero Package.
func ownerOf(file string) Package {
	const marker = "/node_modules/"
	if at := strings.LastIndex(file, marker); at >= 0 {
		at += len(marker)
		owner, _ := readPackage(file[:at] + imports.Package(file[at:]))
		return owner
	}
	// A linked package lies anywhere.
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if owner, ok := readPackage(dir); ok {
			return owner
		}
	}
	return Package{}
}

// doesWithout reports whether the package says that outside Node it needs nothing of that module.
func (p Package) doesWithout(module string) bool { return p.browser[module] == false }

// findPackages returns the packages that a build took files from. It refuses a file that
// is no package's own, since a package could otherwise have the author publish any file of theirs.
func findPackages(dir string, meta metafile) ([]Package, error) {
	owners := map[string]Package{}
	for _, name := range slices.Sorted(maps.Keys(meta.Inputs)) {
		if !strings.HasPrefix(name, absentNamespace+":") && !strings.HasPrefix(name, emptyNamespace+":") {
			owner := ownerOf(filepath.Join(dir, strings.TrimPrefix(name, "(disabled):")))
			if owner.dir == "" || fspath.Within(owner.dir, dir) {
				return nil, strayFile(name)
			}
			owners[name] = owner
		}
	}
	distinct := map[string]Package{}
	for name, owner := range owners {
		for _, imported := range meta.Inputs[name].Imports {
			other, isFile := owners[imported.Path]
			if isFile && other.dir != owner.dir && !imports.IsPackage(imported.Original) && !strings.Contains(other.dir, "/node_modules/") {
				return nil, strayFile(imported.Path)
			}
		}
		distinct[owner.Name+" "+owner.Version] = owner
	}
	packages := slices.SortedFunc(maps.Values(distinct), func(a, b Package) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	for i := range packages {
		var err error
		if packages[i].notices, err = readNotices(packages[i].dir); err != nil {
			return nil, err
		}
	}
	return packages, nil
}

func strayFile(name string) error {
	return hint.With(fmt.Errorf("a package imports %s, which is not a file of its own", plain.Line(name, 300)), "do not use a package that reaches outside its folder")
}

// readNotices returns the text of the licence files in dir. It follows no link.
func readNotices(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var texts []string
	for _, entry := range entries {
		name := strings.ToUpper(entry.Name())
		isNotice := slices.ContainsFunc([]string{"LICENSE", "LICENCE", "COPYING", "NOTICE"}, func(word string) bool { return strings.Contains(name, word) })
		if isNotice && entry.Type().IsRegular() && !strings.HasSuffix(name, "JS") {
			data, err := disk.Read(filepath.Join(dir, entry.Name()), maxPackageFile)
			if err != nil {
				return "", err
			}
			texts = append(texts, strings.TrimSpace(plain.Text(data)))
		}
	}
	return strings.Join(texts, "\n\n"), nil
}

func licences(packages []Package) []byte {
	text := []byte(banner + "\n")
	for _, p := range packages {
		text = fmt.Appendf(text, "\n===== %s =====\n\n%s\n", p, cmp.Or(p.notices, "The package holds no licence file."))
	}
	return text
}

// String gives the name, version and licence.
func (p Package) String() string {
	return fmt.Sprintf("%s %s (%s)", p.Name, p.Version, cmp.Or(p.License, "no licence named"))
}
