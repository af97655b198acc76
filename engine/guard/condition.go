package guard

import (
	"path"
	"regexp"
	"slices"

	"chi/engine/guard/shell"
)

// A condition is the matchers of a rule. All that are given must match.
type condition struct {
	tools       []string
	command     *regexp.Regexp
	flags       func(*shell.Command) bool
	runsFetched bool
	paths       []func(shell.Touch) bool
	accesses    []shell.Access
	anyOf       []*condition
	unless      []*condition
}

// A touchTest is what remains of a condition once an action has passed the
// rest. Its argument is nil for an action that touches nothing.
type touchTest func(*shell.Touch) bool

func (c *condition) matches(s *scene) bool {
	for _, act := range s.actions {
		test := c.narrow(s, act)
		if test == nil {
			continue
		}
		if len(act.Touches) == 0 && test(nil) {
			return true
		}
		for _, touch := range act.Touches {
			// Each spelling stands alone, so that a link's name cannot excuse its target.
			resolved := shell.Touch{Access: touch.Access, Path: touch.Real, Real: touch.Real}
			if test(&touch) || touch != resolved && test(&resolved) {
				return true
			}
		}
	}
	return false
}

// narrow applies the matchers that look at a whole action, once however many
// paths it has. It returns nil if they fail.
func (c *condition) narrow(s *scene, act action) touchTest {
	if !c.admits(s, act) {
		return nil
	}
	anyOf, unless := narrowAll(c.anyOf, s, act), narrowAll(c.unless, s, act)
	if c.anyOf != nil && anyOf == nil {
		return nil
	}
	// A command acts on the folder that it runs in, too: cd infra && make deploy.
	runsInPath := c.paths != nil && c.command != nil && c.accesses == nil &&
		c.hasPath(&shell.Touch{Path: act.Dir, Real: resolve(act.Dir)})
	return func(touch *shell.Touch) bool {
		passes := func(test touchTest) bool { return test(touch) }
		return (c.accesses == nil || touch != nil && slices.Contains(c.accesses, touch.Access)) &&
			(c.paths == nil || runsInPath || c.hasPath(touch)) &&
			(anyOf == nil || slices.ContainsFunc(anyOf, passes)) &&
			!slices.ContainsFunc(unless, passes)
	}
}

func narrowAll(conditions []*condition, s *scene, act action) []touchTest {
	var tests []touchTest
	for _, c := range conditions {
		if test := c.narrow(s, act); test != nil {
			tests = append(tests, test)
		}
	}
	return tests
}

func (c *condition) admits(s *scene, act action) bool {
	namesTool := func(pattern string) bool {
		matched, _ := path.Match(pattern, s.tool)
		return matched || pattern == "shell" && s.isShell
	}
	return (c.tools == nil || slices.ContainsFunc(c.tools, namesTool)) &&
		(!c.runsFetched || act.RunsFetched) &&
		(c.flags == nil || c.flags(act.Command)) &&
		(c.command == nil || len(act.Words) > 0 && c.command.MatchString(act.text))
}

func (c *condition) hasPath(touch *shell.Touch) bool {
	return touch != nil && slices.ContainsFunc(c.paths, func(matches func(shell.Touch) bool) bool { return matches(*touch) })
}
