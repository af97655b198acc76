package editor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"chi/engine/disk"
)

const (
	historyFormat = 1
	maxEntries    = 500
	// maxRemembered is the longest entry that is saved.
	maxRemembered = 8 << 10
)

// A History walks through what was entered before. The zero value is empty.
type History struct {
	// Entries are oldest first.
	Entries []string
	back    int // how far the walk has gone
	draft   Editor
}

// Add makes text the latest entry, and ends the walk.
func (h *History) Add(text string) { h.Entries, h.back = withEntry(h.Entries, text), 0 }

// Walk puts an older entry in e, or for a negative step a newer one, and at last the draft that it began from.
func (h *History) Walk(step int, e *Editor) {
	back := h.back + step
	if back < 0 || back > len(h.Entries) {
		return
	}
	if h.back == 0 {
		h.draft = *e
	}
	if h.back = back; back == 0 {
		*e = h.draft
	} else {
		e.Set(h.Entries[len(h.Entries)-back])
	}
}

func withEntry(entries []string, text string) []string {
	entries = append(slices.DeleteFunc(entries, func(entry string) bool { return entry == text }), text)
	return entries[max(len(entries)-maxEntries, 0):]
}

type historyRecord struct {
	Format  int      `json:"format"`
	Entries []string `json:"entries"`
}

// LoadHistory returns the entries in a file, which need not exist.
func LoadHistory(path string) ([]string, error) {
	var record historyRecord
	if err := disk.ReadRecord(path, historyFormat, &record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return record.Entries, nil
}

// SaveEntry adds text to a file that other terminals may be adding to as well.
func SaveEntry(path, text string) error {
	if len(text) > maxRemembered {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), disk.DirMode); err != nil {
		return err
	}
	unlock, err := disk.Lock(path + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	entries, err := LoadHistory(path)
	if err != nil {
		return err
	}
	return disk.WriteRecord(path, historyRecord{historyFormat, withEntry(entries, text)})
}
