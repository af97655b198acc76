package remote

import (
	"chi/engine/model"
)

// Count reads a number of tokens from a decoded report. Anything else is 0,
// since an odd report is no reason to lose the answer.
func Count(value any) int {
	number, _ := value.(float64)
	return int(min(max(number, 0), 1<<28))
}

// complete fills in what the server's report leaves out: token counts from
// size, and the cost from the model's price.
func (c *Client) complete(usage model.Usage, request model.Request, answer model.Message) model.Usage {
	if usage.Prompt == 0 {
		usage.Prompt = request.EstimateTokens()
	}
	if usage.Completion == 0 {
		usage.Completion = answer.EstimateTokens()
	}
	if price := c.facts.Price; price != nil && usage.Cost == nil {
		usage.Cost, usage.Estimated = new(price.Cost(usage)), true
	}
	if usage.Cost == nil && c.target.Host.IsSelfHosted() {
		usage.Free = usage.Prompt + usage.Completion
	}
	return usage
}
