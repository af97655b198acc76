// Package gitfiles reads a repository's own files: what is ignored, what
// is in the index, and where HEAD is. It never runs git, so nothing that
// a repository's settings name can run.
package gitfiles

import (
	"hash/fnv"
	"path"
	"slices"
	"strconv"
	"strings"

	"chi/engine/disk"
)

const maxIgnoreBytes = 4 << 20

// Rules are the ignore patterns that hold in a folder. A nil *Rules ignores nothing.
type Rules struct {
	outer *Rules
	// base is the folder that patterns are relative to: "" or a path with a final slash.
	base     string
	patterns []pattern
	sum      uint64
}

type pattern struct {
	// parts are the globs between slashes.
	parts                        []string
	negated, dirOnly, isAnchored bool
}

// With returns r with the patterns of an ignore file over them. A file that cannot be read has none.
func (r *Rules) With(file, base string) *Rules {
	data, _ := disk.Read(file, maxIgnoreBytes)
	if len(data) == 0 {
		return r
	}
	hash := fnv.New64a()
	_, _ = hash.Write(append(strconv.AppendUint(nil, r.Sum(), 16), data...))
	inner := &Rules{outer: r, base: base, sum: hash.Sum64()}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		if p, ok := parsePattern(strings.TrimRight(line, "\r\n")); ok {
			inner.patterns = append(inner.patterns, p)
		}
	}
	return inner
}

// Sum changes whenever the patterns do. It is not 0.
func (r *Rules) Sum() uint64 {
	if r == nil {
		return 1
	}
	return r.sum | 2
}

func parsePattern(line string) (p pattern, ok bool) {
	for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
		line = line[:len(line)-1]
	}
	if line == "" || line[0] == '#' {
		return p, false
	}
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.dirOnly = strings.CutSuffix(line, "/")
	p.isAnchored = strings.Contains(line, "/")
	p.parts = strings.Split(strings.TrimPrefix(goSyntax(line), "/"), "/")
	return p, true
}

// goSyntax rewrites the character classes that path.Match spells differently.
func goSyntax(glob string) string {
	if !strings.Contains(glob, "[") {
		return glob
	}
	return strings.NewReplacer(`\[`, `\[`, "[!", "[^", "[-", `[\-`, "-]", `\-]`,
		"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9",
		"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t\n\r", "[:blank:]", " \t").Replace(glob)
}

// Ignores reports whether the entry name in the folder dir is ignored. dir is "" or ends in a slash.
func (r *Rules) Ignores(dir, name string, isDir bool) bool {
	for ; r != nil; r = r.outer {
		var names []string
		for _, p := range slices.Backward(r.patterns) {
			if p.dirOnly && !isDir {
				continue
			}
			if p.isAnchored && names == nil {
				names = strings.Split(dir[len(r.base):]+name, "/")
			}
			if p.isAnchored && matchPath(p.parts, names) || !p.isAnchored && matchName(p.parts[0], name) {
				return !p.negated
			}
		}
	}
	return false
}

func matchName(glob, name string) bool {
	matched, _ := path.Match(glob, name) // as in git, a broken pattern matches nothing
	return matched
}

// matchPath goes back only to the latest **, so that many of them cost no more than one.
func matchPath(globs, names []string) bool {
	g, n, star, resume := 0, 0, -1, 0
	for n < len(names) {
		switch {
		case g == len(globs)-1 && globs[g] == "**":
			return true
		case g < len(globs) && globs[g] == "**":
			star, resume, g = g, n, g+1
		case g < len(globs) && matchName(globs[g], names[n]):
			g, n = g+1, n+1
		case star < 0:
			return false
		default:
			resume++
			g, n = star+1, resume
		}
	}
	return g == len(globs)
}
