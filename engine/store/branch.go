package store

import (
	"bytes"
	"io"
	"slices"
	"sort"
)

// Rewinds make a log a tree. Its branch is the lines that the conversation comes
// from: going back from the end, all but those between a rewind and its target.

// walkBranch visits the lines of the branch that ends at end, latest first and
// without the header, until visit returns false.
func walkBranch(log io.ReaderAt, end int64, visit func(line) bool) error {
	lines := backwardLines{log: log, start: end}
	for {
		current, err := lines.previous()
		if err != nil || current.offset == 0 || !visit(current) {
			return err
		}
		if !current.mentions(`"rewind"`) {
			continue
		}
		if entry, ok := current.entry(); ok && entry.Rewind != nil {
			target, err := entry.Rewind.target(log, current.offset)
			if err != nil {
				return err
			}
			lines = backwardLines{log: log, start: target, unread: lines.unread[:0]}
		}
	}
}

// walkLog is walkBranch for every line.
func walkLog(log io.ReaderAt, end int64, visit func(line) bool) error {
	lines := backwardLines{log: log, start: end}
	for {
		current, err := lines.previous()
		if err != nil || current.offset == 0 || !visit(current) {
			return err
		}
	}
}

// target returns where the line begins that r, whose own begins at end, goes back to.
// The ID counts first, since offsets move when somebody edits the file.
func (r *Rewind) target(log io.ReaderAt, end int64) (int64, error) {
	target := end
	err := walkLog(log, end, func(current line) bool {
		named := current.names(r.Before)
		if named || current.offset >= r.Offset {
			target = current.offset
		}
		return !named
	})
	return target, err
}

// names reports whether the line holds the message or the rewind with that ID.
func (l line) names(id string) bool {
	if id != offsetID(l.offset) && !l.mentions(id) {
		return false
	}
	entry, ok := l.entry()
	return ok && (entry.Message != nil && entry.Message.ID == id || entry.Rewind != nil && entry.Rewind.ID == id)
}

// A branch is the runs of a log's bytes that walkBranch visits, oldest first.
type branch []span

type span struct{ from, to int64 }

func findBranch(log io.ReaderAt, end int64) (branch, error) {
	if maybe, err := mayHoldRewind(log, end); !maybe {
		return branch{{0, end}}, err
	}
	var found branch
	err := walkBranch(log, end, func(l line) bool {
		if last := len(found) - 1; last >= 0 && found[last].from == l.end() {
			found[last].from = l.offset
		} else {
			found = append(found, span{l.offset, l.end()})
		}
		return true
	})
	slices.Reverse(found)
	return found, err
}

// mayHoldRewind spares most logs the walk, which is several times slower than this search.
func mayHoldRewind(log io.ReaderAt, end int64) (bool, error) {
	chunks := chunksOf(log, 0, end)
	for chunks.Scan() {
		if bytes.Contains(chunks.Bytes(), []byte(`wind"`)) { // a search is quickest from a rare byte
			return true, nil
		}
	}
	return false, chunks.Err()
}

func (b branch) holds(offset int64) bool {
	i := sort.Search(len(b), func(i int) bool { return b[i].to > offset })
	return i < len(b) && b[i].from <= offset
}
