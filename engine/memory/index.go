package memory

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"chi/engine/plain"
)

const (
	maxIndexLines = 200
	maxIndexBytes = 16 << 10

	maxDescription      = 160
	maxSkillDescription = 1024 // the format's limit; it is all that says when to use the skill
)

// index returns a line for as many memories as fit, and opens no others.
func (c *catalog) index() string {
	var lines []string
	entries, size, tried := c.inTurns(), 0, 0
	for _, e := range entries[:min(len(entries), maxIndexLines)] {
		line, err := e.line()
		if size += len(line) + 1; size > maxIndexBytes {
			break
		}
		if tried++; err != nil {
			c.problem(err)
		} else if line != "" {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	if more := len(entries) - tried; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more: memory_read without a name lists all.", more))
	}
	return strings.Join(lines, "\n")
}

// inTurns takes a memory from each source in turn, so that a crowded one cannot push another out of the index.
func (c *catalog) inTurns() []*entry {
	var bySource [homeSkill + 1][]*entry
	for _, key := range slices.Sorted(maps.Keys(c.memories)) {
		e := c.memories[key]
		bySource[e.source] = append(bySource[e.source], e)
	}
	entries := make([]*entry, 0, len(c.memories))
	for turn := 0; len(entries) < len(c.memories); turn++ {
		for _, queue := range bySource {
			if turn < len(queue) {
				entries = append(entries, queue[turn])
			}
		}
	}
	return entries
}

// listing is the index without its limits.
func (c *catalog) listing(ctx context.Context) (string, error) {
	var lines []string
	for _, e := range c.memories {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		if line, err := e.line(); err == nil && line != "" {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return cmp.Or(strings.Join(lines, "\n"), "There are no memories."), nil
}

// line returns the entry's line of the index, or "" if it asks not to have one.
func (e *entry) line() (string, error) {
	_, h, err := e.read(headBytes)
	if err != nil {
		return "", err
	}
	limit := maxDescription
	if e.source.isSkill() {
		if h.manual {
			return "", nil
		}
		limit = maxSkillDescription
	}
	if description := plain.Line(cmp.Or(h.description, e.description, h.title), limit); description != "" {
		return e.name + ": " + description, nil
	}
	return e.name, nil
}
