package anthropic

import (
	"strconv"

	"chi/engine/model/remote"
)

// A style is one way to state a thinking level. No model takes them all.
type style uint

const (
	unstated style = iota
	adaptive
	budgeted
	disabled
	betweenTools // the nearest to off for some models
	lowEffort    // for a model that always thinks
)

const smallestBudget = 1024

// style returns the best way to ask for level that the server has not refused.
func (d *dialect) style(level string) style {
	var choices []style
	switch {
	case level == "":
	case level == "off":
		choices = []style{disabled, betweenTools, lowEffort}
	case d.release >= firstAdaptive:
		choices = []style{adaptive, budgeted}
	default:
		choices = []style{budgeted, adaptive}
	}
	for _, choice := range choices {
		if d.refusedStyles&(1<<choice) == 0 {
			return choice
		}
	}
	return unstated
}

// shortfall says what the user gets instead of the level asked for, or "" if it is met.
func (s style) shortfall() string {
	switch s {
	case unstated:
		return "its own default applies"
	case lowEffort:
		return "it thinks with low effort"
	}
	return ""
}

// budget leaves at least half of limit for the answer.
func budget(level string, limit int) int {
	tokens := 24_000
	switch level {
	case "low":
		tokens = 2_000
	case "medium":
		tokens = 8_000
	case "xhigh", "max":
		tokens = limit
	}
	return min(tokens, limit/2)
}

func (s style) append(b remote.Body, level string, limit int) remote.Body {
	switch s {
	case adaptive: // newer models send no thoughts to show unless asked
		return b.Raw(`,"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":`).Text(level).Raw("}")
	case budgeted:
		return b.Raw(`,"thinking":{"type":"enabled","budget_tokens":`).Raw(strconv.Itoa(budget(level, limit))).Raw("}")
	case disabled:
		return b.Raw(`,"thinking":{"type":"disabled"}`)
	case betweenTools:
		return b.Raw(`,"thinking":{"type":"between_tools"}`)
	case lowEffort:
		return b.Raw(`,"output_config":{"effort":"low"}`)
	}
	return b
}
