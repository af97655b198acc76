package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"chi/engine/bundle/tree"
	"chi/engine/disk"
)

// Export returns the memories of a scope that no other bundle wrote, with the
// manifest and verified files of the bundle called name, if it is installed.
// The scope is by default that bundle's, and then System.
func (r Registry) Export(name string, scope Scope) (tree.Tree, error) {
	if !IsName(name) {
		return nil, usageError{fmt.Errorf("%q is not a valid name for a bundle", name)}
	}
	files := tree.Tree{}
	s, err := r.find(name, scope)
	if err != nil {
		s = r.slot(cmp.Or(scope, System), name)
	} else if files, err = r.exportFiles(s); err != nil {
		return nil, err
	}
	owners, err := r.memoryOwners(s)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.memories)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if name := entry.Name(); isMemory(name) && isFileName(name) && !entry.IsDir() && owners[strings.ToLower(name)] == "" {
			data, err := disk.Read(filepath.Join(s.memories, name), maxMemoryBytes)
			if err != nil {
				return nil, err
			}
			files[name] = tree.File{Data: data}
		}
	}
	return files, nil
}

func (r Registry) exportFiles(s slot) (tree.Tree, error) {
	entry, ok := r.load(s)
	if !ok || entry.Err != nil {
		return nil, cmp.Or(entry.Err, notInstalled(s.name))
	}
	files := tree.Tree{}
	for _, listed := range append([]Listed{{Path: ManifestFile}}, entry.Bundle.Manifest.Listed...) {
		if listed.IsMemory() {
			continue
		}
		data, err := entry.Bundle.read(listed.Path, tree.MaxBytes)
		if err != nil {
			return nil, err
		}
		files[listed.Path] = tree.File{Data: data, Executable: listed.Kind == ScriptFile && isExecutable(filepath.Join(entry.Bundle.Dir, listed.Path))}
	}
	return files, nil
}
