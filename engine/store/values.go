package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"chi/engine/disk"
	"chi/engine/hint"
)

// What one Values may hold.
const (
	maxValuesBytes = 16 << 20
	maxValuesKeys  = 10_000
)

const valueFormat = 1

type valueRecord struct {
	Format int             `json:"format"`
	Key    string          `json:"key"`
	Value  json.RawMessage `json:"value"`
}

// Values is one bundle's JSON values in one scope. Each key is a file, so a
// change costs only its own size, and processes cannot undo each other's keys.
// It is not safe for concurrent use.
type Values struct {
	dir   string
	sizes map[string]int64 // by file; read on the first Set
	total int64
}

// OpenValues returns the values in dir, which is made when the first is set.
func OpenValues(dir string) *Values { return &Values{dir: dir} }

// Get returns the value of key, or nil.
func (v *Values) Get(key string) (json.RawMessage, error) {
	var record valueRecord
	if err := disk.ReadRecord(v.path(key), valueFormat, &record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return record.Value, nil
}

// Set stores value, which is valid JSON, under key.
func (v *Values) Set(key string, value json.RawMessage) error {
	if _, err := v.Get(key); errors.Is(err, disk.ErrNewer) {
		return err
	}
	data, err := json.Marshal(valueRecord{valueFormat, key, value})
	if err != nil {
		return err
	}
	v.measure()
	path := v.path(key)
	previous, replaces := v.sizes[path]
	total := v.total - previous + int64(len(data))
	if total > maxValuesBytes || !replaces && len(v.sizes) >= maxValuesKeys {
		return hint.With(fmt.Errorf("the store is full: it holds %d keys and %s at most", maxValuesKeys, disk.Size(maxValuesBytes)),
			"delete values that are no longer needed")
	}
	if err := disk.Replace(path, data, disk.FileMode); err != nil {
		return err
	}
	v.sizes[path], v.total = int64(len(data)), total
	return nil
}

// Delete removes key, if it is there.
func (v *Values) Delete(key string) error {
	if _, err := v.Get(key); errors.Is(err, disk.ErrNewer) {
		return err
	}
	path := v.path(key)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	v.total -= v.sizes[path]
	delete(v.sizes, path)
	return nil
}

func (v *Values) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(v.dir, hex.EncodeToString(sum[:16])+".json")
}

func (v *Values) measure() {
	if v.sizes != nil {
		return
	}
	v.sizes = map[string]int64{}
	entries, _ := os.ReadDir(v.dir) // no folder yet is an empty store
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			v.sizes[filepath.Join(v.dir, entry.Name())] = info.Size()
			v.total += info.Size()
		}
	}
}
