package modeltest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A Rule is how one provider is stricter than Chat Completions. It returns that provider's complaint, or "".
type Rule func(Request) string

// Before refuses what breaks the rule, and passes the rest to answer. Unlike
// an invalid request, a refused one does not fail the test.
func (rule Rule) Before(answer func(Request) Reply) func(Request) Reply {
	return func(request Request) Reply {
		if complaint := rule(request); complaint != "" {
			return Error(http.StatusBadRequest, complaint)
		}
		return answer(request)
	}
}

// Kimi takes no empty message from the assistant.
func Kimi(request Request) string {
	for i, message := range request.Messages {
		if message.Role == "assistant" && strings.TrimSpace(message.Content) == "" && message.ToolCalls == nil {
			return fmt.Sprintf("Invalid request: the message at position %d with role 'assistant' must not be empty", i)
		}
	}
	return ""
}

// Mistral wants the user and the assistant to take turns, and call ids of nine letters and digits.
func Mistral(request Request) string {
	before := "system"
	for _, message := range request.Messages {
		for _, call := range message.ToolCalls {
			if len(call.ID) != 9 || !isWord(call.ID) || strings.ContainsAny(call.ID, "_-") {
				return fmt.Sprintf("Tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9.", call.ID)
			}
		}
		switch pair := before + " " + message.Role; pair {
		case "tool user":
			return "Unexpected role 'user' after role 'tool'"
		case "user user", "assistant assistant", "system assistant":
			return "After the optional system message, conversation roles must alternate user and assistant roles"
		}
		before = message.Role
	}
	if before == "assistant" {
		return "Expected last role User or Tool (or Assistant with prefix True) for serving but got assistant"
	}
	return Kimi(request)
}

// DeepSeek wants reasoning with every call.
func DeepSeek(request Request) string {
	if slices.ContainsFunc(request.Messages, func(m Message) bool { return m.ToolCalls != nil && m.Thinking == "" }) {
		return "The `reasoning_content` in the thinking mode must be passed back to the API."
	}
	return ""
}

// Gemini wants a thought signature on the first call of each message.
func Gemini(request Request) string {
	if slices.ContainsFunc(request.Messages, func(m Message) bool { return m.ToolCalls != nil && m.ToolCalls[0].Extra.Google.Signature == "" }) {
		return "Function call is missing a thought_signature in functionCall parts."
	}
	return ""
}

// Ollama drops the oldest messages until a request fits window, and does not
// say so. It keeps the system prompt and the last message. answer gets what is
// left, and the reply counts only that.
func Ollama(window int, answer func(Request) Reply) func(Request) Reply {
	return func(request Request) Reply {
		count := func() int {
			size := 0
			for _, tool := range request.Tools {
				size += len(tool.Description) + len(tool.Parameters)
			}
			for _, message := range request.Messages {
				size += 16 + len(message.Content) + len(encode(message.ToolCalls))
			}
			return size * 10 / 37
		}
		first := slices.IndexFunc(request.Messages, func(m Message) bool { return m.Role != "system" })
		request.Messages = slices.Clone(request.Messages)
		for count() > window && first < len(request.Messages)-1 {
			request.Messages = slices.Delete(request.Messages, first, first+1)
		}
		return answer(request).Usage(min(count(), window), 10)
	}
}
