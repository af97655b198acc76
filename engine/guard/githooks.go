package guard

import (
	"path/filepath"
	"slices"

	"chi/engine/guard/shell"
	"chi/engine/tool"
)

// RuleGitHooks is the rule under which chi asks about a change to git's hooks, or
// to a git setting that runs a program, once a command has made it.
const RuleGitHooks = "git-hooks"

// gitHooksRule matches no call. It is listed so that it can be allowed and disabled.
func gitHooksRule() rule {
	return rule{vote: Vote{Verdict: Ask, Rule: RuleGitHooks, Source: SourceChi}, match: func(*scene) (string, bool) { return "", false }}
}

// isHookNow looks afresh, since the session may have gained hooks or included settings.
func isHookNow(options Options, touch shell.Touch) bool {
	return filepath.Base(touch.Real) == ".git" || within(findHooks(options.Dirs, options.Project), touch.Real, nil)
}

// Protects reports whether a file tool can write path only if the user allows it.
func (p *Policy) Protects(path string) bool {
	votes := p.Votes(Call{Tool: "write", Targets: tool.Targets{Paths: []string{path}, Writes: true}})
	return slices.ContainsFunc(votes, func(vote Vote) bool { return vote.Protected })
}
