package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/fspath"
	"chi/engine/guard/shell"

	"github.com/bmatcuk/doublestar/v4"
)

// places are the folders that path matchers are measured from.
type places struct {
	root, gitDir, home string
	// workspace is the folder that counts as inside, or "".
	workspace string
	// scratch are the temp folders that do not count as outside.
	scratch []string
}

func findPlaces(options Options) *places {
	p := &places{root: options.Project.Root(), gitDir: options.Project.GitDir, home: options.Dirs.Home}
	home := fspath.Resolve(p.home)
	p.workspace = options.Project.Workspace(p.home)
	for _, temp := range []string{options.Dirs.Temp, "/tmp"} {
		temp = fspath.Resolve(temp)
		if fspath.Within(temp, p.root) || fspath.Within(temp, home) {
			// What mktemp has just made is nobody's work, wherever it is.
			temp = filepath.Join(temp, shell.FreshTemp)
		}
		p.scratch = append(p.scratch, temp)
	}
	return p
}

// outside reports whether a touch lands outside the project. Taking away the
// project itself or the whole temp folder, or all that is in one, counts as outside.
func (p *places) outside(touch shell.Touch) bool {
	holds := func(dir string) bool {
		rest, found := below(dir, touch.Real)
		whole := removesTree(touch.Access) && rest == "" || touch.Access == shell.Delete && rest == shell.Everything
		return found && (!whole || shell.Vague(dir))
	}
	return filepath.IsAbs(touch.Real) && !holds(p.workspace) && !holds(p.gitDir) && !slices.ContainsFunc(p.scratch, holds)
}

// A glob matches paths, and everything below a folder that it matches.
type glob struct {
	// bases are the spellings of the folder that pattern starts from.
	bases   []string
	pattern string
	// floats is true if the pattern also matches outside its base.
	floats bool
}

// glob reads a pattern as .gitignore would: a bare name, like one that starts
// with **, matches in any folder, and other relative ones start at the root.
func (p *places) glob(pattern string) glob {
	if name := strings.TrimSuffix(pattern, "/"); !strings.Contains(name, "/") && !slices.Contains([]string{"", "~", ".", ".."}, name) {
		pattern = "**/" + name
	}
	floats := strings.HasPrefix(pattern, "**/")
	base, rest := doublestar.SplitPattern(strings.TrimSuffix(strings.TrimSuffix(pattern, "/**"), "/") + "/**")
	return glob{spellings(fspath.Abs(base, p.root, p.home)), rest, floats}
}

func (g glob) matches(path string) bool {
	if hasOverlongName(path) {
		return false
	}
	for _, base := range g.bases {
		if rest, found := below(base, path); found {
			return doublestar.MatchUnvalidated(g.pattern, rest)
		}
	}
	return g.floats && doublestar.MatchUnvalidated(g.pattern, strings.TrimPrefix(path, "/"))
}

// hasOverlongName spots a path that no file can have, and that is slow to match.
func hasOverlongName(path string) bool {
	const maxName = 1024 // 255 characters
	for name := range strings.SplitSeq(path, "/") {
		if len(name) > maxName {
			return true
		}
	}
	return false
}

// liesIn reports whether all that the glob starts from is at or below dir.
func (g glob) liesIn(dir string) bool {
	return slices.ContainsFunc(g.bases, func(base string) bool { return fspath.Within(dir, base) })
}

// below returns path relative to dir, which is "" for dir itself.
func below(dir, path string) (rest string, found bool) {
	if !fspath.Within(dir, path) {
		return "", false
	}
	return strings.TrimPrefix(path[min(len(dir), len(path)):], "/"), true
}

// spellings returns each path as it is and, if that differs, with links resolved.
func spellings(paths ...string) []string {
	var all []string
	for _, path := range paths {
		all = append(all, path, fspath.Resolve(path))
	}
	return slices.Compact(all)
}
