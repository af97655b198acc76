package remote

import (
	"cmp"

	"chi/engine/model"
)

// Complete fills in what the server's report leaves out: token counts from
// size, and the cost from the user's prices.
func (t Target) Complete(usage model.Usage, request model.Request, answer model.Message) model.Usage {
	if usage.Prompt == 0 {
		usage.Prompt = request.EstimateTokens()
	}
	if usage.Completion == 0 {
		usage.Completion = answer.EstimateTokens()
	}
	if price := t.Host.Models[t.Model].Price; price != nil && usage.Cost == nil {
		cost := float64(usage.Prompt-usage.Cached)*price.Input +
			float64(usage.Cached)**cmp.Or(price.CachedInput, &price.Input) +
			float64(usage.Completion)*price.Output
		usage.Cost, usage.Estimated = new(cost/1e6), true
	}
	return usage
}
