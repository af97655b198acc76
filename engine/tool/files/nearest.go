package files

import (
	"fmt"
	"iter"
	"sort"
	"strings"

	"chi/engine/hint"
	"chi/engine/plain"
)

const (
	leastLikeness = 6       // bytes in common, below which text is not near
	maxNearest    = 4 << 10 // bytes shown
	maxMargin     = 200     // bytes added on each side to complete the lines
)

// notFound is the error for an old text that is not in text. It shows the
// nearest text there is, so that the next try needs no read.
func notFound(path, text, old string) error {
	start, end, onlySpace := nearest(text, old)
	if start == end {
		return hint.With(fmt.Errorf("old_text is not in %s", path), "read the file again, and copy old_text from it exactly")
	}
	before := plain.Tail(text[:start], maxMargin)
	start -= len(before) - (strings.LastIndexByte(before, '\n') + 1)
	rest, _, _ := strings.Cut(plain.Head(text[end:], maxMargin), "\n")
	shown := plain.Clip(text[start:end+len(rest)], maxNearest)

	remedy := "copy old_text from that exactly"
	if valid := strings.ToValidUTF8(shown, "\uFFFD"); valid != shown {
		shown, remedy = valid, "\uFFFD stands for bytes that are not UTF-8: choose an old_text without them"
	}
	likeness := "is the nearest"
	if onlySpace {
		likeness = "differs only in whitespace"
	}
	return hint.With(fmt.Errorf("old_text is not in %s; this, at line %d, %s:\n%s", path, lineAt(text, start), likeness, shown), "%s", remedy)
}

// nearest returns the span of text that, whitespace aside, shares the longest
// start or end with old. The span is empty if nothing comes near.
func nearest(text, old string) (start, end int, onlySpace bool) {
	dense, want := withoutSpace(text), withoutSpace(old)
	prefix := sort.Search(len(want), func(n int) bool { return !strings.Contains(dense, want[:n+1]) })
	suffix := sort.Search(len(want), func(n int) bool { return !strings.Contains(dense, want[len(want)-n-1:]) })
	if want == "" || max(prefix, suffix) < min(len(want), leastLikeness) {
		return 0, 0, false
	}
	at := strings.Index(dense, want[:prefix])
	if suffix > prefix {
		at = strings.Index(dense, want[len(want)-suffix:]) + suffix - len(want)
	}
	return offsetOf(text, max(at, 0)), offsetOf(text, min(at+len(want), len(dense))-1) + 1, prefix == len(want)
}

// spaceAt returns the length of the whitespace character that text starts
// with, or 0. A no-break space counts, since models write it as a plain one.
func spaceAt(text string) int {
	switch {
	case text[0] == ' ', '\t' <= text[0] && text[0] <= '\r':
		return 1
	case strings.HasPrefix(text, "\u00A0"):
		return len("\u00A0")
	}
	return 0
}

// solid yields the offset of each byte of text that is not whitespace.
func solid(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < len(text); {
			space := spaceAt(text[i:])
			if space == 0 && !yield(i) {
				return
			}
			i += max(space, 1)
		}
	}
}

func withoutSpace(text string) string {
	var dense strings.Builder
	dense.Grow(len(text))
	for i := range solid(text) {
		dense.WriteByte(text[i])
	}
	return dense.String()
}

// offsetOf returns where in text byte n of withoutSpace(text) is.
func offsetOf(text string, n int) int {
	for i := range solid(text) {
		if n == 0 {
			return i
		}
		n--
	}
	return len(text)
}
