package compact

import (
	"fmt"
	"sort"
	"strings"

	"chi/engine/model"
	"chi/engine/plain"
)

// What a transcript keeps of one message, however little room it has.
const (
	minTextBytes = 16 << 10
	minToolBytes = 2 << 10
)

// transcript writes messages out for a summary whose requests hold partBytes each. Calls and
// results are cut only to fit one request, and what was said only to fit all of them.
func transcript(messages []model.Message, partBytes int) string {
	toolLimit := largestLimit(minToolBytes, partBytes, func(limit int) bool { return length(messages, partBytes+1, limit) <= partBytes })
	room := maxRounds * partBytes
	textLimit := largestLimit(minTextBytes, room, func(limit int) bool { return length(messages, limit, toolLimit) <= room })

	var text strings.Builder
	for _, message := range messages {
		limit := textLimit
		if message.Role == model.Tool {
			limit = toolLimit
		}
		fmt.Fprintf(&text, "[%s] %s\n", message.Role, shorten(message.Text, limit))
		for range message.Images {
			text.WriteString("[an image]\n")
		}
		for _, call := range message.Calls {
			fmt.Fprintf(&text, "[call] %s %s\n", call.Name, shorten(string(call.Args), toolLimit))
		}
	}
	return text.String()
}

// largestLimit returns the largest limit up to most that fits, or else least.
func largestLimit(least, most int, fits func(limit int) bool) int {
	return least + sort.Search(max(most-least, 0), func(more int) bool { return !fits(least + more + 1) })
}

// length is at least that of the transcript with those limits.
func length(messages []model.Message, textLimit, toolLimit int) (bytes int) {
	const label = len("[assistant] \n")
	for _, message := range messages {
		limit := textLimit
		if message.Role == model.Tool {
			limit = toolLimit
		}
		bytes += label*(1+len(message.Images)) + min(len(message.Text), limit)
		for _, call := range message.Calls {
			bytes += label + len(call.Name) + min(len(call.Args), toolLimit)
		}
	}
	return bytes
}

// shorten leaves out the middle of text, so that it is at most limit bytes, of which most are its end.
func shorten(text string, limit int) string {
	const gap = "\n[…]\n"
	if len(text) <= limit {
		return text
	}
	limit = max(limit-len(gap), 0)
	return plain.Head(text, limit/3) + gap + plain.Tail(text, limit-limit/3)
}
