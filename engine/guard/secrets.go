package guard

import (
	"os"
	"path/filepath"
	"strings"

	"chi/engine/fspath"
	"chi/engine/guard/shell"
	"chi/engine/private"

	"github.com/bmatcuk/doublestar/v4"
)

// RuleReadSecret is the id of secretRule.
const RuleReadSecret = "read-secret"

// secretRule asks before a file tool opens what a confined command could not, or a .env file.
func secretRule(options Options) rule {
	vote := Vote{Verdict: Ask, Rule: RuleReadSecret, Reason: "opens a private file", Scopes: []Scope{Once, Session, Repo}, Source: SourceChi}
	return rule{vote: vote, match: func(s *scene) (string, bool) {
		var holds string
		path, found := findTouch(s, false, func(touch shell.Touch) bool {
			place, found := options.Private.At(touch.Real)
			if !found {
				place, found = options.Private.At(touch.Path)
			}
			switch holds = place.Holds; place.Kind {
			case private.Own: // other rules see to changes
				return touch.Access == shell.Read && !isSavedOutput(s.sessionDir, touch.Real)
			case private.EnvFile:
				info, err := os.Stat(touch.Real)
				return err == nil && !info.IsDir()
			}
			return found
		})
		return path + ", with " + holds, found
	}}
}

func isSavedOutput(sessionDir, path string) bool {
	if !filepath.IsAbs(sessionDir) {
		return false
	}
	rest, found := below(fspath.Resolve(sessionDir), path)
	return found && doublestar.MatchUnvalidated("{outputs/**,tasks/*/output.log}", strings.ToLower(rest))
}
