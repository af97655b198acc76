package model

// Usage is what one request, or a sum of them, consumed.
type Usage struct {
	Prompt     int `json:"prompt"` // tokens, cached ones included
	Completion int `json:"completion"`
	Cached     int `json:"cached"`
	// CacheWritten is how many of the prompt's tokens were put in the cache.
	CacheWritten int `json:"cache_written,omitempty"`
	// Cost is in USD, or nil if no price is known.
	Cost *float64 `json:"cost"`
	// Estimated is true if Cost was worked out from a list price, or leaves
	// out unpriced requests, rather than reported by the server.
	Estimated bool `json:"cost_is_estimate"`
	// Unpriced is how many of a sum's tokens its Cost leaves out, Free ones aside. It is 0 if Cost is nil.
	Unpriced int `json:"unpriced,omitempty"`
	// Free is how many tokens had no price because the user runs the server.
	Free int `json:"free,omitempty"`
}

// UnpricedTokens returns how many tokens, read or written, may have cost an unknown amount.
func (u Usage) UnpricedTokens() int {
	if u.Cost == nil {
		return u.Prompt + u.Completion - u.Free
	}
	return u.Unpriced
}

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	sum := Usage{
		Prompt:       u.Prompt + other.Prompt,
		Completion:   u.Completion + other.Completion,
		Cached:       u.Cached + other.Cached,
		CacheWritten: u.CacheWritten + other.CacheWritten,
		Free:         u.Free + other.Free,
		Estimated:    u.Estimated || other.Estimated,
	}
	switch {
	case u.Cost != nil && other.Cost != nil:
		sum.Cost = new(*u.Cost + *other.Cost)
	case u.Cost != nil:
		sum.Cost, sum.Estimated = u.Cost, sum.Estimated || other != Usage{}
	case other.Cost != nil:
		sum.Cost, sum.Estimated = other.Cost, sum.Estimated || u != Usage{}
	}
	if sum.Cost != nil {
		sum.Unpriced = u.UnpricedTokens() + other.UnpricedTokens()
	}
	return sum
}
