package bundle

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"chi/engine/bundle/tree"
	"chi/engine/disk"
)

// commit puts files in the slot as rec's generation, and switches to it.
func (tx *transaction) commit(s slot, rec *record, files tree.Tree) error {
	scratch, err := tx.scratch(filepath.Dir(s.dir))
	if err != nil {
		return err
	}
	staged := slot{dir: filepath.Join(scratch, "staged")}
	if err := writeTree(staged.generationDir(rec), files); err != nil {
		return err
	}
	if !exists(s.recordPath()) && len(s.manifestPaths()) == 0 {
		if err := errors.Join(disk.WriteRecord(staged.recordPath(), rec), tx.discard(s.dir)); err != nil {
			return err
		}
		return tx.rename(staged.dir, s.dir)
	}
	// A killed upgrade may have left this generation behind.
	if err := tx.discard(s.generationDir(rec)); err != nil {
		return err
	}
	if err := tx.rename(staged.generationDir(rec), s.generationDir(rec)); err != nil {
		return err
	}
	tx.cleanUp = append(tx.cleanUp, func() { removeMatches(s.dir, "*", recordFile, strconv.Itoa(rec.Generation)) })
	return tx.writeRecord(s, rec)
}

// writeTree writes files into a new folder, and syncs them.
func writeTree(dir string, files tree.Tree) error {
	folders := map[string]bool{}
	for name, file := range files {
		path, mode := filepath.Join(dir, name), disk.FileMode
		if file.Executable {
			mode |= 0o100
		}
		if err := os.MkdirAll(filepath.Dir(path), disk.DirMode); err != nil {
			return err
		}
		for folder := filepath.Dir(name); !folders[folder]; folder = filepath.Dir(folder) {
			folders[folder] = true
		}
		out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		_, err = out.Write(file.Data)
		if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
			return err
		}
	}
	for folder := range folders {
		if err := disk.SyncDir(filepath.Join(dir, folder)); err != nil {
			return err
		}
	}
	return nil
}
