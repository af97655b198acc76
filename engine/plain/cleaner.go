package plain

import (
	"bytes"
	"unicode/utf8"
)

// maxPending bounds the part of an unfinished line that waits to be cleaned.
const maxPending = 64 << 10

// A Cleaner is Clean for a stream, in bounded memory. It passes on whole lines,
// since a write may end inside a character or an escape sequence.
type Cleaner struct {
	take    func(string) error
	pending []byte
	err     error
}

// NewCleaner returns a Cleaner that gives the clean text to take, until that fails. It must be flushed.
func NewCleaner(take func(text string) error) *Cleaner { return &Cleaner{take: take} }

func (c *Cleaner) Write(p []byte) (int, error) {
	c.pending = append(c.pending, p...)
	if end := bytes.LastIndexByte(p, '\n'); end >= 0 {
		c.pass(len(c.pending) - len(p) + end + 1)
	}
	if len(c.pending) > maxPending {
		// Of a line that is drawn again and again, only the last drawing counts.
		c.drop(bytes.LastIndexByte(bytes.TrimRight(c.pending, "\r"), '\r') + 1)
	}
	if len(c.pending) > maxPending {
		c.pass(safeCut(c.pending))
	}
	return len(p), c.err
}

// Flush passes on the unfinished line.
func (c *Cleaner) Flush() error {
	c.pass(len(c.pending))
	return c.err
}

func (c *Cleaner) pass(n int) {
	if n > 0 && c.err == nil {
		c.err = c.take(Clean(string(c.pending[:n])))
	}
	c.drop(n)
}

func (c *Cleaner) drop(n int) { c.pending = append(c.pending[:0], c.pending[n:]...) }

// safeCut finds a place near the end of a long line that splits neither a
// character nor a colour code.
func safeCut(line []byte) int {
	const longestColour = 64
	near := len(line) - longestColour
	if escape := bytes.LastIndexByte(line[near:], '\x1b'); escape >= 0 {
		return near + escape
	}
	cut := len(line) - 1
	for cut > near && !utf8.RuneStart(line[cut]) {
		cut--
	}
	return cut
}
