// Package merge joins two edits of one text, line by line.
package merge

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"chi/engine/plain"
)

// A hunk puts lines in place of base[start:end].
type hunk struct {
	start, end int
	lines      []string
}

// Three returns mine with the changes from base to theirs, and reports whether
// the two went together. They do not if they change the same line differently,
// or add different lines at the same place.
//
// How a file was saved is no change: the result is UTF-8 with mine's line endings.
func Three(base, mine, theirs []byte) ([]byte, bool) {
	var texts [3][]string
	for i, data := range [][]byte{base, mine, theirs} {
		text, err := plain.Decode(data)
		if err != nil {
			return nil, false
		}
		if text != "" {
			texts[i] = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		}
	}
	merged, clean := Lines(texts[0], texts[1], texts[2])
	if !clean {
		return nil, false
	}
	if slices.Equal(merged, texts[1]) {
		return mine, true
	}
	ending := "\n"
	if bytes.Contains(mine, []byte("\r")) {
		ending = "\r\n"
	}
	return []byte(strings.Join(append(merged, ""), ending)), true
}

// Lines is Three for lines that are compared, and kept, exactly as they are.
func Lines(base, mine, theirs []string) ([]string, bool) {
	hunks := append(changes(base, mine), changes(base, theirs)...)
	slices.SortStableFunc(hunks, func(a, b hunk) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var merged []string
	last := hunk{start: -1}
	for _, next := range hunks {
		samePlace := next.start == last.start && next.end == last.end
		switch {
		case samePlace && slices.Equal(next.lines, last.lines):
			continue
		case samePlace || next.start < last.end:
			return nil, false
		}
		merged = append(append(merged, base[last.end:next.start]...), next.lines...)
		last = next
	}
	return append(merged, base[last.end:]...), true
}

func changes(before, after []string) []hunk {
	var hunks []hunk
	for _, diff := range lcs.DiffLines(before, after) {
		hunks = append(hunks, hunk{diff.Start, diff.End, after[diff.ReplStart:diff.ReplEnd]})
	}
	return hunks
}
