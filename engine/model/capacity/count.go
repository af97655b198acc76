package capacity

import (
	"slices"
	"unicode"

	"chi/engine/model"
)

// A reading is a server's count of the tokens in one request.
type reading struct {
	// messages and estimate tell whether a later request begins with this one.
	messages, estimate int
	tokens             int
}

// leastCount returns a number of tokens that the server has to count if it
// read all of request. before is the conversation's previous reading, if any.
func leastCount(request model.Request, before reading) int {
	if before.messages > 0 && before.messages <= len(request.Messages) {
		start, added := request, request.Messages[before.messages:]
		start.Messages = request.Messages[:before.messages]
		// Once the user speaks, many servers leave out the earlier reasoning.
		shrinks := slices.ContainsFunc(added, func(m model.Message) bool { return m.Role == model.User || m.Role == model.Tool && m.Images != nil }) &&
			slices.ContainsFunc(start.Messages, func(m model.Message) bool { return m.Thinking != "" || m.Replay != nil })
		if !shrinks && start.EstimateTokens() == before.estimate {
			return before.tokens + leastTokens(model.Request{Messages: added})
		}
	}
	return leastTokens(request)
}

// leastTokens is well under what any tokenizer makes of a request. Unlike an
// estimate from size, it holds for padding and for long lines of dashes.
func leastTokens(request model.Request) int {
	count := words(request.System)
	for _, tool := range request.Tools {
		count += words(tool.Description)
	}
	for i := range request.Messages {
		count += words(request.Messages[i].Text)
		for _, call := range request.Messages[i].Calls {
			count += words(string(call.Args))
		}
	}
	return count * 3 / 4
}

// words counts runs of letters and runs of digits, which tokenizers keep apart.
func words(text string) (count int) {
	var wasLetter, wasDigit bool
	for _, r := range text {
		letter, digit := unicode.IsLetter(r) || unicode.IsMark(r), unicode.IsDigit(r)
		if letter && !wasLetter || digit && !wasDigit {
			count++
		}
		wasLetter, wasDigit = letter, digit
	}
	return count
}
