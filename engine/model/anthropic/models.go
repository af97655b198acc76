package anthropic

import (
	"strconv"
	"strings"
)

// Releases of Claude, as [release] spells them, at which the API changed.
const (
	firstLongAnswers = 405
	firstAdaptive    = 406 // also the first with a window of a million tokens
	firstBound       = 501 // thinking is valid only after the very prefix that led to it
)

// release reads the version in a model's name: 405 for claude-haiku-4-5-20251001
// and for anthropic/claude-haiku-4.5. It is 0 for a name that is not Claude's,
// and a name without a version counts as recent.
func release(id string) int {
	_, rest, isClaude := strings.Cut(strings.ToLower(id), "claude-")
	if !isClaude {
		return 0
	}
	var numbers []int
	for word := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune("-.@:", r) }) {
		if number, err := strconv.Atoi(word); err == nil && len(word) <= 2 {
			numbers = append(numbers, number)
		} else if numbers != nil {
			break
		}
	}
	if numbers == nil {
		return firstAdaptive
	}
	numbers = append(numbers, 0)
	return 100*numbers[0] + numbers[1]
}

// Window returns the context window of the Claude model with that key, or 0 for any
// other, such as an open model that was trained on Claude's answers and is named after it.
func Window(key string) int {
	vendor, _, _ := strings.Cut(key, "claude-")
	switch version := release(key); {
	case version == 0 || vendor != "" && !strings.HasSuffix(vendor, "anthropic-"):
		return 0
	case version >= firstAdaptive:
		return 1_000_000
	}
	return 200_000
}
