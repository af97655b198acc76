package source

import (
	"fmt"
	"strings"
	"time"

	"chi/engine/plain"
)

// Condition says on one clean line how fresh the source is, and what is wrong with it.
func (s Source) Condition(now time.Time) string {
	words := []string{"no text yet"}
	if !s.FetchedAt.IsZero() {
		words[0] = fmt.Sprintf("%d lines, fetched %s ago", s.Snapshot.Lines, max(now.Sub(s.FetchedAt), 0).Round(time.Second))
	}
	if s.Shadowed {
		words = append(words, "shadowed")
	}
	if s.Muted {
		words = append(words, "muted")
	}
	if s.Error != "" {
		words = append(words, "error: "+plain.Line(s.Error, 300))
	}
	return strings.Join(words, ", ")
}
