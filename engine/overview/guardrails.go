package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"chi/engine/guard"
	"chi/engine/hint"
	"chi/engine/plain"
)

// Guardrails are the rules of a session, and what answers them.
type Guardrails struct {
	Rules []guard.RuleInfo `json:"rules"`
	// Allowed holds the rules that --allow passes.
	Allowed []string `json:"allowed"`
	// Problems deny every call until they are mended.
	Problems []hint.Fault `json:"problems"`
	// Approvals are the stored ones that hold in the session.
	Approvals []guard.Approval `json:"approvals"`
}

// Text words the guardrails for a reader.
func (g Guardrails) Text() string {
	lines := append([]string{"Rules"}, describeRules(g.Rules)...)
	if len(g.Allowed) > 0 {
		lines = append(lines, "  passed by --allow: "+strings.Join(g.Allowed, ", "))
	}
	for _, problem := range g.Problems {
		lines = append(lines, "  every call is denied until this is mended: "+problem.Text())
	}
	if len(g.Approvals) == 0 {
		return strings.Join(append(lines, "No stored approval holds here."), "\n")
	}
	lines = append(lines, "Approvals that hold here (chi guardrails revoke N removes one)")
	for _, approval := range g.Approvals {
		var rules []string
		for _, ask := range approval.Asks {
			rules = append(rules, ask.Rule)
		}
		call := plain.Line(plain.Visible(cmp.Or(approval.Call, "any call")), 100)
		lines = append(lines, fmt.Sprintf("  %d. %s (%s): %s", approval.Number, strings.Join(rules, ", "), approval.Scope, call))
	}
	return strings.Join(lines, "\n")
}

// describeRules gives a line to each group of rules with the same source and standing.
func describeRules(rules []guard.RuleInfo) []string {
	var groups []string
	ids := map[string][]string{}
	for _, rule := range rules {
		group := rule.Source
		if rule.Protected {
			group += ", protected"
		}
		if rule.Disabled {
			group += ", disabled"
		}
		if ids[group] == nil {
			groups = append(groups, group)
		}
		if !slices.Contains(ids[group], rule.ID) {
			ids[group] = append(ids[group], rule.ID)
		}
	}
	for i, group := range groups {
		groups[i] = "  " + group + ": " + strings.Join(ids[group], ", ")
	}
	return groups
}
