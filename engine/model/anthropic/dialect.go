package anthropic

import (
	"maps"
	"net/http"
	"regexp"
	"strconv"

	"chi/engine/model/remote"
)

// A dialect is what is known of a model's taste in requests: a guess from its
// name, mended by each refusal. Its maps are replaced, never changed.
type dialect struct {
	release int
	// usualLimit is max_tokens for a request that gives none, as the API has no default.
	usualLimit int
	// highestLimit is the most that the server takes, or 0 until it has said.
	highestLimit int
	noMarkers    bool
	// refusedStyles has a bit for each style.
	refusedStyles uint
	// refusedThoughts holds the prefixes of replays that the server would not take back.
	refusedThoughts map[string]bool
}

func dialectOf(target remote.Target, longestAnswer int) dialect {
	d := dialect{release: release(target.Model), usualLimit: 32_000}
	switch {
	case d.release >= firstLongAnswers:
		d.usualLimit = 64_000
	case d.release == 0:
		d.usualLimit = 16_000
	}
	if longestAnswer > 0 {
		d.usualLimit = min(d.usualLimit, longestAnswer)
	}
	// Some servers count the limit against the window before they begin.
	if window := target.Host.Models[target.Model].Context; window > 0 {
		d.usualLimit = min(d.usualLimit, max(window/4, 1))
	}
	return d
}

func (d *dialect) limit(asked int) int {
	if asked == 0 {
		asked = d.usualLimit
	}
	if d.highestLimit > 0 {
		return min(asked, d.highestLimit)
	}
	return asked
}

// learn gives up the part of sent that failure blames, and reports whether there is one.
func (d *dialect) learn(failure *remote.Failure, sent encoded) bool {
	if failure.Status != http.StatusBadRequest && failure.Status != http.StatusUnprocessableEntity || failure.IsOverflow() {
		return false
	}
	switch highest := statedLimit(failure.Message); {
	case 0 < highest && highest < sent.limit:
		d.highestLimit = highest
	case len(sent.thoughts) > 0 && failure.Mentions("signature", "redacted_thinking", "thinking block", "`thinking` block"):
		refused := map[string]bool{}
		maps.Copy(refused, d.refusedThoughts)
		for _, prefix := range sent.thoughts {
			refused[prefix] = true
		}
		d.refusedThoughts = refused
	case sent.style != unstated && failure.Mentions("thinking", "effort", "output_config"):
		d.refusedStyles |= 1 << sent.style
	case sent.marked && failure.Mentions("cache_control"):
		d.noMarkers = true
	default:
		return false
	}
	return true
}

// statedLimit finds the most that max_tokens may be in a complaint about it, or returns 0.
func statedLimit(message string) int {
	match := regexp.MustCompile(`max_tokens\W+\d+ > (\d+)`).FindStringSubmatch(message)
	if match == nil {
		return 0
	}
	limit, _ := strconv.Atoi(match[1]) // one too large to parse is no lower than ours
	return limit
}
