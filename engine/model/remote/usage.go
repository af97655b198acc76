package remote

import (
	"cmp"

	"chi/engine/config"
	"chi/engine/model"
)

// Count reads a number of tokens from a decoded report. Anything else is 0,
// since an odd report is no reason to lose the answer.
func Count(value any) int {
	number, _ := value.(float64)
	return int(min(max(number, 0), 1<<28))
}

// complete fills in what the server's report leaves out: token counts from
// size, and the cost from the user's prices.
func (t Target) complete(usage model.Usage, request model.Request, answer model.Message) model.Usage {
	if usage.Prompt == 0 {
		usage.Prompt = request.EstimateTokens()
	}
	if usage.Completion == 0 {
		usage.Completion = answer.EstimateTokens()
	}
	if price := t.Host.Models[t.Model].Price; price != nil && usage.Cost == nil {
		read, write := price.Input, price.Input
		if t.Host.API == config.Anthropic {
			read, write = price.Input/10, price.Input*1.25
		}
		cost := float64(usage.Prompt-usage.Cached-usage.CacheWritten)*price.Input +
			float64(usage.Cached)**cmp.Or(price.CachedInput, &read) +
			float64(usage.CacheWritten)**cmp.Or(price.CacheWrite, &write) +
			float64(usage.Completion)*price.Output
		usage.Cost, usage.Estimated = new(cost/1e6), true
	}
	return usage
}
