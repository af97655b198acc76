package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"chi/engine/config"
	"chi/engine/model"
)

// Effort is OpenAI's word for a thinking level.
func Effort(level string) string {
	if level == "off" {
		return "none"
	}
	return level
}

// BlamesEffort reports whether the complaint is of the thinking level.
func (f *Failure) BlamesEffort() bool {
	return f.Mentions("effort", "reasoning value", "reasoning is mandatory", "support reasoning", "support thinking", "think value", "thinking level", "only works in thinking mode")
}

// AsksForLess reports whether the server refused one of the levels above high.
// An [Attempt] returns such a failure, and is made again with a lower level.
func (f *Failure) AsksForLess(level string) bool {
	return (level == "xhigh" || level == "max") && f.IsRefusal() && (f.BlamesEffort() || f.Mentions("xhigh", "'max'", `"max"`))
}

// levels holds what has been learned of a model's thinking levels.
type levels struct {
	mu      sync.Mutex
	refused []string
	warned  []string
}

func (l *levels) refuse(level string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refused = append(l.refused, level)
}

// fit returns the level to ask for: wanted, or else the next lower one that
// still thinks, or else the lowest that does. It is "" if the model cannot think.
// has lists the model's levels, or is nil if they are unknown.
func (l *levels) fit(wanted string, has []string) (level string, news bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := config.ThinkingLevels()
	for _, candidate := range all {
		switch {
		case has != nil && !slices.Contains(has, candidate), slices.Contains(l.refused, candidate):
		case candidate == wanted:
			return wanted, false
		case candidate != "off" && (level == "" || slices.Index(all, candidate) < slices.Index(all, wanted)):
			level = candidate
		}
	}
	if cmp.Or(level, "off") == wanted || slices.Contains(l.warned, wanted+" "+level) {
		return level, false
	}
	l.warned = append(l.warned, wanted+" "+level)
	return level, true
}

// ask makes an attempt at the nearest thinking level that the model has.
func (g *generation) ask(ctx context.Context, request model.Request) (model.Reply, error) {
	c, wanted := g.client, request.Thinking
	// The Messages API has several ways to say off, which its provider tries.
	if wanted == "" || wanted == "off" && c.target.Host.API == config.Anthropic {
		return g.attempt(ctx, request, g.relay)
	}
	for {
		var news bool
		request.Thinking, news = c.levels.fit(wanted, c.facts.Thinking)
		reply, err := g.attempt(ctx, request, g.relay)
		if failure, ok := errors.AsType[*Failure](err); ok && !g.began && failure.AsksForLess(request.Thinking) {
			c.levels.refuse(request.Thinking)
			continue
		}
		if news {
			g.progress(model.Progress{Warning: fmt.Sprintf("%s has no thinking level %s, so it is %s", c.target.Name(), wanted, cmp.Or(request.Thinking, "off"))})
		}
		return reply, err
	}
}
