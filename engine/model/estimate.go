package model

const (
	// bytesPerToken is about right for English and for code.
	bytesPerToken = 4
	// tokensPerImage is about right for a screenshot, once the server has scaled it down.
	tokensPerImage = 1600
)

// EstimateTokens guesses the prompt's length from its size. Earlier reasoning
// is left out, as most servers leave it out.
func (r Request) EstimateTokens() int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, message := range r.Messages {
		size += message.size()
	}
	return tokens(size)
}

// EstimateTokens guesses how many tokens it took to write the message.
func (m Message) EstimateTokens() int { return tokens(m.size() + len(m.Thinking)) }

func (m Message) size() int {
	size := len(m.Text) + len(m.Images)*tokensPerImage*bytesPerToken
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Args)
	}
	return size
}

func tokens(size int) int { return (size + bytesPerToken - 1) / bytesPerToken }
