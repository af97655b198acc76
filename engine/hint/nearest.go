package hint

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// comparedBytes bounds the quadratic edit distance; no real name is longer.
const comparedBytes = 64

// Nearest returns the known name that word is most likely a misspelling of,
// or "" if known is empty. The first of equally near names wins.
func Nearest(word string, known []string) string {
	word = strings.ToLower(word[:min(len(word), comparedBytes)])
	nearest, least := "", 0
	for _, name := range known {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(name))
		if nearest == "" || distance < least {
			nearest, least = name, distance
		}
	}
	return nearest
}

// Near is Nearest, but returns "" if word is too far from every name to be a misspelling. A model follows any hint.
func Near(word string, known []string) string {
	nearest := Nearest(word, known)
	word = strings.ToLower(word[:min(len(word), comparedBytes)])
	if levenshtein.ComputeDistance(word, strings.ToLower(nearest)) > (max(len(word), len(nearest))+1)/2 {
		return ""
	}
	return nearest
}
