package grant

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"chi/engine/fspath"
	"chi/engine/hint"
)

const (
	globSyntax = `\*?[]{},`
	// maxCombinations bounds the ways to read a glob's {a,b} groups, which
	// multiply; matching runs in chi's own process.
	maxCombinations = 256
)

// A glob is a resolved read or write entry.
type glob struct {
	base    string // the fixed start: absolute, and taken literally
	pattern string // what lies below base; "" if the entry names base alone
}

func checkGlob(entry string) error {
	sample, err := withSamples(entry, "x", projectKey, bundleDirKey)
	switch {
	case err != nil:
		return err
	case strings.Contains(entry[1:], "{"+projectKey+"}"), strings.Contains(entry[1:], "{"+bundleDirKey+"}"):
		return hint.With(errors.New("has a folder's placeholder in the middle"), "start the entry with it")
	case !doublestar.ValidatePattern(sample):
		return hint.With(errors.New("is not a valid glob"), `close each [ and {, or put \ before it`)
	case slices.Contains(strings.Split(sample, "/"), ".."):
		return hint.With(errors.New("goes up a folder"), "name a place outside the project by a path that starts with / or ~/")
	case entry[0] == '$', entry[0] == '~' && entry != "~" && entry[1] != '/':
		return hint.With(errors.New("starts with something that only a shell expands"), "start it with {project}, ~/ or /")
	case TooBranched(sample):
		return hint.With(errors.New("has too many {a,b} alternatives"), "split it into several entries")
	}
	return nil
}

// TooBranched reports whether pattern's brace groups may expand to more than chi will match.
func TooBranched(pattern string) bool {
	count := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		count = min(count*(strings.Count(group, ",")+1), maxCombinations+1)
	}
	return count > maxCombinations
}

func globCovers(wide, narrow string) bool {
	folder, whole := strings.CutSuffix(wide, "/**")
	rest, below := strings.CutPrefix(narrow, folder+"/")
	// Outside the project a link in the narrow entry is followed, and so may lead anywhere.
	return whole && below && strings.HasPrefix(folder, "{"+projectKey+"}") && !strings.Contains(rest, "{"+settingPrefix)
}

// expandGlob returns entry with its values in place. It is relative if the entry is.
func (p Place) expandGlob(entry string) (string, error) {
	pattern, err := expand(entry, func(key string) (string, error) {
		value, err := p.value(key)
		return escapeGlob(value), err
	})
	if err == nil && (pattern == "~" || strings.HasPrefix(pattern, "~/")) {
		if p.Dirs.Home == "" {
			return "", errors.New("HOME is not set")
		}
		pattern = escapeGlob(p.Dirs.Home) + pattern[1:]
	}
	return pattern, err
}

func (p Place) glob(entry string) (glob, error) {
	pattern, err := p.expandGlob(entry)
	if err != nil {
		return glob{}, err
	}
	if !path.IsAbs(pattern) {
		root, err := p.value(projectKey)
		if err != nil {
			return glob{}, err
		}
		pattern = escapeGlob(root) + "/" + pattern
	}
	resolved := splitGlob(path.Clean(pattern))
	// A link inside the project is the repository's word and not the user's,
	// so it must not move a grant elsewhere.
	if !p.inProject(resolved.base) {
		resolved.base = fspath.Resolve(resolved.base)
	}
	return resolved, nil
}

func (p Place) inProject(path string) bool {
	root, err := p.value(projectKey)
	return err == nil && fspath.Within(root, path)
}

// splitGlob cuts an absolute pattern at the last slash before its first wildcard.
func splitGlob(pattern string) glob {
	var fixed []byte
	baseEnd, patternStart := 0, 0
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '*', '?', '[', '{':
			return glob{base: string(fixed[:max(baseEnd, 1)]), pattern: pattern[patternStart:]}
		case '/':
			baseEnd, patternStart = len(fixed), i+1
		case '\\':
			i = min(i+1, len(pattern)-1)
		}
		fixed = append(fixed, pattern[i])
	}
	return glob{base: string(fixed)}
}

func escapeGlob(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte(globSyntax, text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// below returns path relative to the base, if it lies there.
func (g glob) below(path string) (string, bool) {
	if !fspath.Within(g.base, path) || len(path) < len(g.base) {
		return "", false
	}
	return strings.TrimPrefix(path[len(g.base):], "/"), true
}

func (g glob) matches(path string) bool {
	rest, ok := g.below(path)
	if rest == "" || g.pattern == "" {
		return ok && rest == g.pattern
	}
	return g.pattern == "**" || doublestar.MatchUnvalidated(g.pattern, rest)
}

// mayMatchBelow errs towards true.
func (g glob) mayMatchBelow(dir string) bool {
	rest, ok := g.below(dir)
	if !ok || rest == "" {
		return fspath.Within(dir, g.base) && (!ok || g.pattern != "")
	}
	patterns := strings.Split(g.pattern, "/")
	for i, name := range strings.Split(rest, "/") {
		switch {
		case strings.Contains(patterns[i], "**"), strings.ContainsAny(patterns[i], "{["):
			return true
		case i == len(patterns)-1, !doublestar.MatchUnvalidated(patterns[i], name):
			return false
		}
	}
	return true
}
