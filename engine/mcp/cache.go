package mcp

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"chi/engine/disk"
)

const (
	cacheFormat = 1
	// cacheLife clears away the lists of definitions that have changed, as when a token is replaced.
	cacheLife = 90 * 24 * time.Hour
)

// A cache holds the tool list of one definition of a server.
type cache struct{ dir, key string }

type cacheRecord struct {
	Format int    `json:"format"`
	Tools  []Tool `json:"tools"`
}

func (c cache) path() string { return filepath.Join(c.dir, c.key+".json") }

func (c cache) read() ([]Tool, error) {
	var record cacheRecord
	if err := disk.ReadRecord(c.path(), cacheFormat, &record); err != nil {
		return nil, err
	}
	return record.Tools, nil
}

func (c cache) write(tools []Tool, now time.Time) error {
	if _, err := c.read(); errors.Is(err, disk.ErrNewer) {
		return err
	}
	others, _ := os.ReadDir(c.dir)
	for _, other := range others {
		if info, err := other.Info(); err == nil && now.Sub(info.ModTime()) > cacheLife {
			_ = os.Remove(filepath.Join(c.dir, other.Name()))
		}
	}
	// Not indented, so that a schema is read back as the same bytes.
	data, err := json.Marshal(cacheRecord{cacheFormat, tools})
	if err != nil {
		return err
	}
	return disk.Replace(c.path(), append(data, '\n'), disk.FileMode)
}
