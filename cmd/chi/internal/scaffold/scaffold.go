// Package scaffold writes the folder that a new bundle starts from.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chi/bundles"
	"chi/engine/hint"
	"chi/engine/plain"
)

// The templates are those of a bundle called my-bundle, so that they can be type-checked as they are.
//
//go:embed templates
var templates embed.FS

// A Language names a folder of templates.
type Language string

// The languages.
const (
	JavaScript Language = "js"
	TypeScript Language = "ts"
)

// Write makes a bundle in dir, which is named after it and is empty or absent.
// It returns the slash paths of the files, in order.
func Write(dir string, language Language) ([]string, error) {
	files, err := render(filepath.Base(dir), language)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o755); errors.Is(err, fs.ErrExist) {
		if entries, err := os.ReadDir(dir); err != nil || slices.ContainsFunc(entries, isVisible) {
			return nil, hint.With(fmt.Errorf("%s exists, and is not an empty folder", dir), "choose another name, or move it away")
		}
	} else if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files[name]), 0o644)); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// isVisible lets a fresh clone, which holds only .git, count as empty.
func isVisible(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") }

func render(name string, language Language) (map[string]string, error) {
	// Tools and commands carry the name, so that two new bundles do not clash; theirs end at 64 bytes too.
	stem := plain.Head(name, 64-len("_greet"))
	replacer := strings.NewReplacer(
		"my_bundle_greet", strings.ReplaceAll(stem, "-", "_")+"_greet", "my-bundle-greet", stem+"-greet",
		"my-bundle", name, "plugin.js", "plugin."+string(language),
	)
	files := map[string]string{"chi.d.ts": bundles.Types()}
	for _, folder := range []string{"both", string(language)} {
		sub, err := fs.Sub(templates, "templates/"+folder)
		if err != nil {
			return nil, err
		}
		err = fs.WalkDir(sub, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(sub, path)
			files[strings.Replace(path, ".test.js", ".test."+string(language), 1)] = replacer.Replace(string(data))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
