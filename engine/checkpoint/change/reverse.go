package change

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/bundle/merge"
	"chi/engine/checkpoint/pack"
	"chi/engine/checkpoint/tree"
)

// A Plan takes files from how they are now to how they should be.
type Plan struct {
	// Changes are in the order of their paths.
	Changes []Change `json:"changes,omitempty"`
	// Merged are the paths among them that keep later edits.
	Merged []Path `json:"merged,omitempty"`
	Left   []Left `json:"left,omitempty"`
}

// Left is a path that stays as it is.
type Left struct {
	Path   Path   `json:"path"`
	Reason string `json:"reason"`
}

const changedSince = "it was changed since"

// errOverlap means that a later edit stands in the way of taking a change back.
var errOverlap = errors.New("the edits overlap")

// Reverse plans how to take changes back. It changes no file of the user's. The pack with
// that number gets whatever is needed to reverse the plan in turn, and the Store lacks.
func (s *Store) Reverse(ctx context.Context, changes []Change, number int) (Plan, error) {
	var plan Plan
	isAlias := aliases(changes)
	for _, chain := range chains(changes) {
		var now version
		if path := chain[0].Path; !isAlias[path] {
			now = look(path)
		}
		if err := cmp.Or(ctx.Err(), s.plan(&plan, chain, now, number)); err != nil {
			return Plan{}, err
		}
	}
	plan.keepRepositoriesWhole()
	return plan, s.Sync()
}

func (s *Store) plan(plan *Plan, chain []Change, now version, number int) error {
	first, last := chain[0], chain[len(chain)-1]
	if now.Same(first.Before) {
		return nil
	} else if now.Same(last.After) {
		now = version{State: last.After}
	}
	target, err := s.revertAll(now, chain)
	switch {
	case errors.Is(err, errOverlap):
		reason := changedSince
		if !now.exists() {
			reason = "it was deleted since"
		}
		plan.Left = append(plan.Left, Left{first.Path, reason})
		return nil
	case err != nil || target.Same(now.State):
		return err
	case !target.Same(first.Before):
		plan.Merged = append(plan.Merged, first.Path)
	}
	before, err := s.keep(now, number)
	if err != nil {
		return err
	}
	after, err := s.keep(target, number)
	plan.Changes = append(plan.Changes, Change{first.Path, before, after})
	return err
}

// keep makes sure that v can be read later.
func (s *Store) keep(v version, number int) (State, error) {
	if v.Pack == 0 {
		return s.Put(number, v.State, v.data)
	}
	_, err := s.read(v)
	return v.State, err
}

// look returns what is at path now. Nothing is, if a link has taken the place of a folder above it.
func look(path Path) version {
	entry, data := tree.Look(string(path))
	return version{StateOf(entry), data}
}

func (s *Store) revertAll(now version, chain []Change) (_ version, err error) {
	for _, change := range slices.Backward(chain) {
		if now, err = s.revert(now, change); err != nil {
			break
		}
	}
	return now, err
}

// revert returns now without the change. The mode and the contents are each taken back by themselves.
func (s *Store) revert(now version, c Change) (version, error) {
	switch {
	case now.Same(c.After):
		return version{State: c.Before}, nil
	case now.Same(c.Before):
		return now, nil
	case now.Kind != c.After.Kind || now.Kind != c.Before.Kind:
		return now, errOverlap
	}
	mode := now.Mode
	if mode == c.After.Mode {
		mode = c.Before.Mode
	}
	var err error
	switch sum := now.Contents.Sum; {
	case sum == c.After.Contents.Sum:
		now = version{State: c.Before}
	case sum != c.Before.Contents.Sum && c.Before.Contents.Sum != c.After.Contents.Sum:
		now, err = s.merge(now, c)
	}
	now.Mode = mode
	return now, err
}

// merge takes a change's lines out of now, and keeps every other byte.
func (s *Store) merge(now version, c Change) (version, error) {
	var texts [3][]string
	for i, v := range []version{{State: c.After}, now, {State: c.Before}} {
		data, err := s.read(v)
		if err != nil {
			return now, err
		} else if v.Kind != tree.File || isBinary(data) {
			return now, errOverlap
		}
		texts[i] = slices.Collect(strings.Lines(string(data)))
	}
	lines, clean := merge.Lines(texts[0], texts[1], texts[2])
	runsOn := func(line string) bool { return !strings.HasSuffix(line, "\n") }
	if !clean || len(lines) > 0 && slices.ContainsFunc(lines[:len(lines)-1], runsOn) {
		return now, errOverlap
	}
	data := []byte(strings.Join(lines, ""))
	return version{State{Kind: tree.File, Contents: pack.Ref{Sum: pack.SumOf(data)}}, data}, nil
}

func isBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

// GitFolder returns the .git that path is or lies in, or "".
func (p Path) GitFolder() Path {
	if before, _, found := strings.Cut(string(p)+"/", "/.git/"); found {
		return Path(before + "/.git")
	}
	return ""
}

// keepRepositoriesWhole leaves alone a .git that would come or go, if it has been used since. Half of one is of no use.
func (p *Plan) keepRepositoriesWhole() {
	planned, troubled := map[Path]bool{}, map[Path]bool{}
	for _, c := range p.Changes {
		planned[c.Path] = true
	}
	for _, left := range p.Left {
		troubled[left.Path.GitFolder()] = true
	}
	for _, path := range p.Merged {
		troubled[path.GitFolder()] = true
	}
	kept := map[Path]bool{}
	for _, c := range p.Changes {
		if c.Path == c.Path.GitFolder() && (troubled[c.Path] || c.Before.isFolder() && !holdsOnly(c.Path, planned)) {
			kept[c.Path] = true
		}
	}
	p.Changes = slices.DeleteFunc(p.Changes, func(c Change) bool { return kept[c.Path.GitFolder()] })
	p.Merged = slices.DeleteFunc(p.Merged, func(path Path) bool { return kept[path.GitFolder()] })
	p.Left = slices.DeleteFunc(p.Left, func(left Left) bool { return kept[left.Path.GitFolder()] })
	for folder := range kept {
		p.Left = append(p.Left, Left{folder, "the repository was used since"})
	}
}

func holdsOnly(folder Path, paths map[Path]bool) bool {
	return filepath.WalkDir(string(folder), func(path string, _ fs.DirEntry, err error) error {
		if !paths[Path(path)] {
			return fs.ErrExist
		}
		return err
	}) == nil
}
