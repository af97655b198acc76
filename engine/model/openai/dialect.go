package openai

import (
	"net/http"
	"slices"
	"strings"

	"chi/engine/model"
	"chi/engine/model/remote"
)

// A dialect is what is known of a server's taste in requests.
type dialect struct {
	// limitKeys are the two names of the output limit, the likelier one first.
	limitKeys [2]string
	// nestedEffort asks for thinking as reasoning.effort, not reasoning_effort.
	nestedEffort bool
	refused      parts
}

// parts is a set of the things that a request can do without.
type parts uint8

const (
	usageOption parts = 1 << iota
	firstLimitKey
	replayedFields
	thinkingWithTools
	effortOff
	effortLow
	effortMedium
	effortHigh
)

// dialectOf starts from max_tokens, since some servers silently ignore the
// newer name. OpenAI's reasoning models take only the newer one.
func dialectOf(hostname string) dialect {
	if strings.HasSuffix(hostname, ".openai.com") {
		return dialect{limitKeys: [2]string{"max_completion_tokens", "max_tokens"}}
	}
	return dialect{limitKeys: [2]string{"max_tokens", "max_completion_tokens"}, nestedEffort: strings.HasSuffix("."+hostname, ".openrouter.ai")}
}

// effortPart tells the levels apart, as a model that cannot stop thinking may still take the others.
func effortPart(thinking string) parts {
	switch thinking {
	case "off":
		return effortOff
	case "low":
		return effortLow
	case "medium":
		return effortMedium
	case "high":
		return effortHigh
	}
	return 0
}

func (d dialect) takes(part parts) bool { return part&^d.refused != 0 }

// level is the thinking level to ask for. OpenAI's newer models take tools
// through this API only with thinking off, which need not be their default.
func (d dialect) level(request model.Request) string {
	if len(request.Tools) > 0 && !d.takes(thinkingWithTools) {
		return "off"
	}
	return request.Thinking
}

func (d dialect) limitKey() string {
	if d.takes(firstLimitKey) {
		return d.limitKeys[0]
	}
	return d.limitKeys[1]
}

// blame returns the part of a request that the server refused, or 0.
func (d dialect) blame(failure *remote.Failure, request model.Request) parts {
	// llama.cpp reports a chat template's complaint as its own fault.
	refusals := []int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}
	if !slices.Contains(refusals, failure.Status) || failure.IsOverflow() {
		return 0
	}
	unknown := failure.Mentions("unsupported", "not supported", "unrecognized", "unknown", "not permitted", "not allowed")
	switch effort := effortPart(d.level(request)); {
	case d.takes(thinkingWithTools) && failure.Mentions("tools with reasoning_effort"):
		return thinkingWithTools
	case d.takes(effort) && failure.Mentions("reasoning_effort", "reasoning effort", "reasoning.effort", "reasoning value",
		"reasoning is mandatory", "support reasoning", "support thinking", "think value"):
		return effort
	case d.takes(usageOption) && failure.Mentions("stream_options", "include_usage"):
		return usageOption
	case d.takes(firstLimitKey) && request.MaxTokens > 0 && unknown && failure.Mentions(d.limitKey()):
		return firstLimitKey
	case d.takes(replayedFields) && unknown && failure.Mentions("reasoning", "extra_content"):
		return replayedFields
	}
	return 0
}
