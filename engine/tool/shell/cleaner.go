package shell

import (
	"bytes"
	"unicode/utf8"

	"chi/engine/plain"
	"chi/engine/tool"
)

// maxPending bounds the part of an unfinished line that waits to be cleaned.
const maxPending = 64 << 10

// A cleaner cleans a command's output before it is capped, so that colours and
// progress bars use none of the room. It passes on whole lines, since a write
// may end inside a character or an escape sequence.
type cleaner struct {
	collector *tool.Collector
	pending   []byte
}

func (c *cleaner) Write(p []byte) (int, error) {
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
	return len(p), nil
}

// finish returns the result for the model.
func (c *cleaner) finish() string {
	c.pass(len(c.pending))
	return c.collector.Finish()
}

func (c *cleaner) pass(n int) {
	c.collector.Add(plain.Clean(string(c.pending[:n])))
	c.drop(n)
}

func (c *cleaner) drop(n int) { c.pending = append(c.pending[:0], c.pending[n:]...) }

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
