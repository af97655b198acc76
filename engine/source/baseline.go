package source

import (
	"fmt"
	"strings"
)

// A baseline is the text that the model was last told of. It is held from the
// first change on, since the store may prune it before the model hears of that.
type baseline struct {
	name     string
	revision int
	text     string // "" if it was pruned already

	// The last comparison, so that asking again costs nothing.
	comparedTo int
	difference string
}

func newBaseline(source Source, revision int) *baseline {
	text, _ := source.textAt(revision) // compare does without
	return &baseline{name: source.Name, revision: revision, text: text}
}

// compare says how the source's text differs from the baseline.
func (b *baseline) compare(source Source) string {
	if b.comparedTo == source.Snapshot.Revision {
		return b.difference
	}
	b.comparedTo, b.difference = source.Snapshot.Revision, "it now has "+lineCount(source.Snapshot.Lines)
	if text, err := source.Text(); err == nil && b.text != "" {
		if added, removed := countChanges(b.text, text); added+removed > 0 {
			b.difference = fmt.Sprintf("%s added, %d removed", lineCount(added), removed)
		} else {
			b.difference = "the same lines, rearranged"
		}
	}
	return b.difference
}

// countChanges compares two texts as bags of lines, in linear time. A line
// that only moved counts as neither added nor removed.
func countChanges(before, after string) (added, removed int) {
	surplus := make(map[string]int, countLines(after))
	for line := range strings.Lines(after) {
		surplus[strings.TrimSuffix(line, "\n")]++
	}
	for line := range strings.Lines(before) {
		surplus[strings.TrimSuffix(line, "\n")]--
	}
	for _, n := range surplus {
		added, removed = added+max(n, 0), removed+max(-n, 0)
	}
	return added, removed
}
