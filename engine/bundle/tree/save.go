package tree

import (
	"errors"
	"os"
	"path/filepath"

	"chi/engine/disk"
)

// fewFiles is how many files are worth a trip to the disk each.
const fewFiles = 32

// Save writes t as new, private files in dir, and syncs them and their folders.
func (t Tree) Save(dir string) error {
	if err := os.MkdirAll(dir, disk.DirMode); err != nil {
		return err
	}
	// It is opened first, so that a sync through it hears of every write that failed.
	root, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	var written []string
	folders := map[string]bool{".": true}
	for name, file := range t {
		if err := file.save(filepath.Join(dir, name)); err != nil {
			return err
		}
		written = append(written, filepath.Join(dir, name))
		for folder := filepath.Dir(name); !folders[folder]; folder = filepath.Dir(folder) {
			folders[folder], written = true, append(written, filepath.Join(dir, folder))
		}
	}
	if len(t) > fewFiles {
		err = syncMany(root, written)
	} else {
		err = syncEach(written, (*os.File).Sync)
	}
	return errors.Join(err, root.Sync())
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
	return errors.Join(err, out.Close())
}

func syncEach(paths []string, sync func(*os.File) error) error {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(sync(file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
