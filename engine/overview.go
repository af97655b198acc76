package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"chi/engine/bundle"
	"chi/engine/guard"
	"chi/engine/hint"
	"chi/engine/plain"
)

// TerminalCommands are the /commands that the interactive terminal runs itself. No bundle may take their names.
func TerminalCommands() []string {
	return []string{"help", "new", "resume", "fork", "async", "detach", "exit"}
}

// bundlesCommand is /bundles.
func (s *Session) bundlesCommand(context.Context, string) (string, error) {
	var lines []string
	for _, entry := range s.Bundles() {
		lines = append(lines, s.describeBundle(entry)...)
	}
	return cmp.Or(strings.Join(lines, "\n"), "No bundle is installed. chi bundle install core adds the usual ones."), nil
}

func (s *Session) describeBundle(entry bundle.Entry) []string {
	state, lastError := "running", ""
	if last, failed := s.lastFaults.Load(entry.Name); failed {
		lastError = last.(string)
	}
	switch fault := cmp.Or(entry.Err, s.plugins.Fault(entry.Name)); {
	case entry.Err == nil && s.options.NoScripts:
		state = "scripts off (--no-bundles)"
	case fault != nil:
		state, lastError = "not running", hint.Text(fault)
	case len(entry.Bundle.Code) == 0:
		state = "active, with no scripts"
	}
	name, permissions := entry.Name, []string(nil)
	if entry.Bundle != nil {
		name += " " + entry.Bundle.Manifest.Version
		permissions = entry.Bundle.Granted.Resolve(s.placeOf(entry.Bundle)).Describe()
	}
	if entry.DevDir != "" {
		state += ", dev install of " + entry.DevDir
	}
	lines := []string{name + ": " + state}
	for _, permission := range permissions {
		lines = append(lines, "  may "+permission)
	}
	if len(permissions) == 0 {
		lines = append(lines, "  no permissions")
	}
	if lastError != "" {
		lines = append(lines, "  last error: "+plain.Line(lastError, 500))
	}
	return lines
}

// guardrailsCommand is /guardrails.
func (s *Session) guardrailsCommand(context.Context, string) (string, error) {
	lines := append([]string{"Rules"}, describeRules(s.Rules().Rules())...)
	if len(s.options.Allow) > 0 {
		lines = append(lines, "  passed by --allow: "+strings.Join(s.options.Allow, ", "))
	}
	problems, _ := s.Rules().Problems()
	for _, problem := range problems {
		lines = append(lines, "  every call is denied until this is mended: "+hint.Text(problem))
	}

	approvals, err := s.approvals.List()
	approvals = slices.DeleteFunc(approvals, func(a guard.Approval) bool {
		return a.Project != s.Project().Key() || a.Session != "" && a.Session != s.ID()
	})
	if len(approvals) == 0 {
		return strings.Join(append(lines, "No stored approval holds here."), "\n"), err
	}
	lines = append(lines, "Approvals that hold here (chi guardrails revoke N removes one)")
	for _, approval := range approvals {
		var rules []string
		for _, ask := range approval.Asks {
			rules = append(rules, ask.Rule)
		}
		call := plain.Line(plain.Visible(cmp.Or(approval.Call, "any call")), 100)
		lines = append(lines, fmt.Sprintf("  %d. %s (%s): %s", approval.Number, strings.Join(rules, ", "), approval.Scope, call))
	}
	return strings.Join(lines, "\n"), err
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
