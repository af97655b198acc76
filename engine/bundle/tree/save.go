package tree

import (
	"errors"
	"os"
	"path/filepath"

	"chi/engine/disk"
)

// Save writes t as new, private files in dir, and syncs them and their folders.
func (t Tree) Save(dir string) error {
	folders := map[string]bool{}
	for name, file := range t {
		if err := file.save(filepath.Join(dir, name)); err != nil {
			return err
		}
		for folder := filepath.Dir(name); !folders[folder]; folder = filepath.Dir(folder) {
			folders[folder] = true
		}
	}
	for folder := range folders {
		if err := disk.SyncDir(filepath.Join(dir, folder)); err != nil {
			return err
		}
	}
	return nil
}

func (f File) save(path string) error {
	mode := disk.FileMode
	if f.Executable {
		mode |= 0o100
	}
	if err := os.MkdirAll(filepath.Dir(path), disk.DirMode); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(f.Data)
	return errors.Join(err, out.Sync(), out.Close())
}
