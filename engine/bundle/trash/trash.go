// Package trash keeps the memories that a change to a bundle takes away, until
// the user empties it.
package trash

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"chi/engine/bundle/tree"
	"chi/engine/config"
	"chi/engine/disk"
)

const (
	labelFile   = "trash.json"
	labelFormat = 1
)

// A Batch is the memories that one change took, as plain files in one folder.
type Batch struct {
	Bundle    string    `json:"bundle"`
	From      string    `json:"from"` // the folder of memories to copy them back to
	TrashedAt time.Time `json:"trashed_at"`
	Dir       string    `json:"dir,omitempty"`
	Files     []string  `json:"files,omitempty"`
}

// label is trash.json. It leaves out Dir and Files, which the disk knows.
type label struct {
	Format int `json:"format"`
	Batch
}

// Dir is the trash. It is with the memories, and not in the state, which users feel free to delete.
func Dir(dirs config.Dirs) string { return filepath.Join(dirs.Config, "trash") }

// Put stores files safely as a new batch, and returns its folder.
func Put(dirs config.Dirs, batch Batch, files map[string][]byte) (string, error) {
	if err := os.MkdirAll(Dir(dirs), disk.DirMode); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(Dir(dirs), batch.TrashedAt.Format("20060102-150405-")+batch.Bundle+"-*")
	if err != nil {
		return "", err
	}
	err = disk.WriteRecord(filepath.Join(dir, labelFile), label{labelFormat, batch})
	saved := tree.Tree{}
	for name, data := range files {
		saved[name] = tree.File{Data: data}
	}
	if err = errors.Join(err, saved.Save(dir), disk.SyncDir(Dir(dirs))); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

// List returns the batches, oldest first. One whose label is lost is dated by its folder.
func List(dirs config.Dirs) ([]Batch, error) {
	entries, err := os.ReadDir(Dir(dirs))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var batches []Batch
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.IsDir() {
			continue
		}
		dir := filepath.Join(Dir(dirs), entry.Name())
		found := label{Batch: Batch{TrashedAt: info.ModTime().UTC()}}
		if err := disk.ReadRecord(filepath.Join(dir, labelFile), labelFormat, &found); errors.Is(err, disk.ErrNewer) {
			return nil, err
		}
		found.Dir = dir
		found.Files, _ = fs.Glob(os.DirFS(dir), "*.md")
		batches = append(batches, found.Batch)
	}
	slices.SortStableFunc(batches, func(a, b Batch) int { return a.TrashedAt.Compare(b.TrashedAt) })
	return batches, nil
}

// Delete removes a batch that List returned, for good.
func (b Batch) Delete() error { return os.RemoveAll(b.Dir) }
