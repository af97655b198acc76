package builtins

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"chi/engine/fspath"
	"chi/engine/grant"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/script"
)

const (
	maxGlobMatches = 100_000
	maxGlobBytes   = 4 << 10
)

// A globWalk finds the readable files that match a pattern. It enters no linked
// folder, so it cannot loop or leave what it was allowed.
type globWalk struct {
	*binding
	ctx     context.Context
	pattern string // below the base
	base    string // as typed, to put in front of matches
	ignore  []string
	matches []string
}

func (b *binding) glob(ctx context.Context, request *script.Request) (any, error) {
	var pattern string
	var options struct{ Ignore []string }
	if err := request.Decode("pattern", &pattern, "options?", &options); err != nil {
		return nil, err
	}
	walk := globWalk{binding: b, ctx: ctx, matches: []string{}}
	for _, ignored := range options.Ignore {
		walk.ignore = append(walk.ignore, strings.TrimPrefix(b.expand(ignored), "./")) // as matches are spelled
	}
	walk.base, walk.pattern = doublestar.SplitPattern(b.expand(pattern))
	for _, given := range append([]string{walk.pattern}, walk.ignore...) {
		if !doublestar.ValidatePattern(given) {
			return nil, typeError("%q is not a valid glob", plain.Clip(given, 200))
		}
		if len(given) > maxGlobBytes || grant.TooBranched(given) {
			return nil, typeError("%q is too long, or has too many {a,b} alternatives", plain.Clip(given, 200))
		}
	}
	root := fspath.Resolve(b.absolute(walk.base))
	if !b.grant.MayHoldReadable(root) {
		if _, err := b.grant.List(root); err != nil {
			return nil, err
		}
	}
	if err := walk.visit(root, ""); err != nil {
		return nil, err
	}
	slices.Sort(walk.matches)
	return walk.matches, nil
}

func (w *globWalk) visit(dir, relative string) error {
	entries, _ := os.ReadDir(dir) // what cannot be listed holds no match
	for _, entry := range entries {
		onDisk, name := filepath.Join(dir, entry.Name()), path.Join(relative, entry.Name())
		switch {
		case w.ctx.Err() != nil:
			return w.ctx.Err()
		case w.ignored(name):
		case entry.IsDir():
			if w.mayMatchBelow(name) && w.grant.MayHoldReadable(onDisk) {
				if err := w.visit(onDisk, name); err != nil {
					return err
				}
			}
		case doublestar.MatchUnvalidated(w.pattern, name) && w.isReadableFile(onDisk, entry):
			if len(w.matches) == maxGlobMatches {
				return hint.With(fmt.Errorf("more than %d files match", maxGlobMatches), "narrow the pattern, or pass {ignore: [...]}")
			}
			w.matches = append(w.matches, path.Join(w.base, name))
		}
	}
	return nil
}

func (w *globWalk) ignored(name string) bool {
	name = path.Join(w.base, name)
	return slices.ContainsFunc(w.ignore, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// mayMatchBelow keeps out of .git, unless the pattern names it, and stops at the pattern's depth.
func (w *globWalk) mayMatchBelow(dir string) bool {
	if path.Base(dir) == ".git" && !strings.Contains(w.pattern, ".git/") {
		return false
	}
	return strings.Contains(w.pattern, "**") || strings.Count(dir, "/") < strings.Count(w.pattern, "/")
}

func (w *globWalk) isReadableFile(path string, entry os.DirEntry) bool {
	if entry.Type().IsRegular() {
		return w.grant.Readable(path)
	}
	resolved, err := w.grant.Read(path)
	if err != nil {
		return false
	}
	info, err := os.Stat(resolved)
	return err == nil && info.Mode().IsRegular()
}
