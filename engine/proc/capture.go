package proc

import (
	"sync"
	"unicode/utf8"
)

// Keep says which end of a long output a Capture keeps.
type Keep int

// The ends of an output.
const (
	KeepHead Keep = iota
	KeepTail
)

// A Capture is a writer that keeps one end of what it is given, and never
// fails. It allocates as output comes, and is safe for concurrent use.
type Capture struct {
	limit int
	keep  Keep

	mu        sync.Mutex
	data      []byte // once a tail is full, a ring
	oldest    int    // where the ring starts
	truncated bool
}

// NewCapture returns a Capture that keeps at most limit bytes.
func NewCapture(limit int, keep Keep) *Capture {
	return &Capture{limit: max(limit, 0), keep: keep}
}

func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fits := min(len(p), c.limit-len(c.data))
	c.data = append(c.data, p[:fits]...)
	c.truncated = c.truncated || fits < len(p)
	if c.keep == KeepTail {
		for rest := p[max(fits, len(p)-c.limit):]; len(rest) > 0; {
			n := copy(c.data[c.oldest:], rest)
			rest, c.oldest = rest[n:], (c.oldest+n)%c.limit
		}
	}
	return len(p), nil
}

// String returns the bytes kept, less any part of a character that the cut split.
func (c *Capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := string(c.data[c.oldest:]) + string(c.data[:c.oldest])
	if !c.truncated {
		return text
	}
	for n := range min(len(text)+1, utf8.UTFMax) {
		switch kept := len(text) - n; {
		case c.keep == KeepTail && (kept == 0 || utf8.RuneStart(text[n])):
			return text[n:]
		case c.keep == KeepHead && n > 0 && !utf8.FullRuneInString(text[kept:]):
			return text[:kept]
		}
	}
	return text
}

// Truncated reports whether anything was dropped.
func (c *Capture) Truncated() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.truncated
}
