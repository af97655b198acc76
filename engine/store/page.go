package store

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"chi/engine/model"
)

// pageChunk is how much of a log is read at a time, unless a line is longer.
const pageChunk = 256 << 10

// A Page is a run of a log's entries, oldest first.
type Page struct {
	Entries []Entry
	// Before is where the page begins, to ask for the one before it. It is 0 at the log's start.
	Before int64
}

// Page returns the entries that end at the offset before, or at the log's end if that is 0.
// It holds limit messages, and more only to begin with the call of each result.
// It reads no more of the log than that, and skips damaged lines.
func (l *Log) Page(before int64, limit int) (Page, error) {
	file, err := os.Open(filepath.Join(l.Dir, logName))
	if err != nil {
		return Page{}, err
	}
	defer file.Close()
	lines := backwardLines{file: file, start: l.Size()}
	if before > 0 {
		lines.start = min(before, lines.start)
	}

	var page Page
	for messages, whole := 0, false; messages < limit || !whole; {
		line, offset, err := lines.previous()
		if err != nil {
			return Page{}, err
		}
		if page.Before = offset; offset == 0 { // the header
			break
		}
		var entry Entry
		if !entry.decode(line) {
			continue
		}
		entry.migrate(offset)
		page.Entries = append(page.Entries, entry)
		if entry.Message != nil {
			messages, whole = messages+1, entry.Message.Role != model.Tool
		}
	}
	slices.Reverse(page.Entries)
	return page, nil
}

// backwardLines reads a file's lines from the last to the first.
type backwardLines struct {
	file *os.File
	// unread holds the bytes from the offset start that have not been returned.
	unread []byte
	start  int64
}

func (b *backwardLines) previous() (line []byte, offset int64, err error) {
	for {
		begin := bytes.LastIndexByte(b.unread[:max(len(b.unread)-1, 0)], '\n') + 1
		if begin > 0 || b.start == 0 {
			line, b.unread = b.unread[begin:], b.unread[:begin]
			return line, b.start + int64(begin), nil
		}
		more := make([]byte, min(b.start, int64(max(pageChunk, len(b.unread)))))
		b.start -= int64(len(more))
		if _, err := b.file.ReadAt(more, b.start); err != nil {
			return nil, 0, err
		}
		b.unread = append(more, b.unread...)
	}
}
