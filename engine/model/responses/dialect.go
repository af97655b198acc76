package responses

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"chi/engine/model/catalogue"
	"chi/engine/model/remote"
)

// A part is something that a request can do without.
type part string

const (
	summaries  part = "reasoning.summary"
	encryption part = "include"
	cacheKey   part = "prompt_cache_key"
)

// effort is the part that asks for a thinking level.
func effort(level string) part { return part("effort " + level) }

// thought is the part that sends back the reasoning item with that id.
func thought(id string) part { return part("thought " + id) }

// A dialect is the set of parts that a server has refused. It is replaced, never changed.
type dialect map[part]bool

func dialectOf(facts catalogue.Entry) dialect {
	if facts.Thinking != nil && len(facts.Thinking) == 0 {
		return dialect{summaries: true, encryption: true}
	}
	return dialect{}
}

func (d dialect) takes(p part) bool { return !d[p] }

func (d dialect) without(parts ...part) dialect {
	next := maps.Clone(d)
	for _, p := range parts {
		next[p] = true
	}
	return next
}

// blame returns the parts of a request that the server refused, or nil.
func (e encoded) blame(failure *remote.Failure) []part {
	sent := func(prefix part) []part {
		return slices.DeleteFunc(slices.Clone(e.parts), func(p part) bool { return !strings.HasPrefix(string(p), string(prefix)) })
	}
	if !failure.IsRefusal() && failure.Status != http.StatusNotFound {
		return nil
	}
	for _, suspect := range []struct {
		blamed bool
		parts  []part
	}{
		// Reasoning is good only for the account that it was encrypted for.
		{failure.Mentions("invalid_encrypted_content", "decrypt", "could not be verified", "without its required", "item with id"), sent(thought(""))},
		{failure.Mentions("reasoning.summary", "reasoning summar"), sent(summaries)},
		{failure.Mentions("encrypted content is not supported", "encrypted_content", "'include'"), sent(encryption)},
		{failure.Mentions("prompt_cache_key"), sent(cacheKey)},
		{failure.BlamesEffort(), sent(effort(""))},
		{failure.Mentions("'reasoning'", `"reasoning"`, "support reasoning"), append(sent(summaries), sent(effort(""))...)},
	} {
		if suspect.blamed && len(suspect.parts) > 0 {
			return suspect.parts
		}
	}
	return nil
}
