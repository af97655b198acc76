package change

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"chi/engine/checkpoint/tree"
)

// maxDiffBytes is the size of the largest file whose lines are compared.
const maxDiffBytes = 8 << 20

// A Status is what became of a file.
type Status string

// The statuses.
const (
	Added    Status = "added"
	Deleted  Status = "deleted"
	Modified Status = "modified"
)

// A FileDiff shows how one file or link has changed.
type FileDiff struct {
	// Path is relative to the project's root, or absolute if it lies outside.
	Path    string `json:"path"`
	Status  Status `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Binary is true if the lines are not shown: it is not UTF-8 text, or is too large.
	Binary bool `json:"binary,omitempty"`
	// Patch is in git's format.
	Patch string `json:"patch"`
}

// Status says what the change does to a file. A folder is no file.
func (c Change) Status() Status {
	switch {
	case !c.Before.hasContents():
		return Added
	case !c.After.hasContents():
		return Deleted
	}
	return Modified
}

// From returns p relative to root, if it lies there.
func (p Path) From(root string) string { return strings.TrimPrefix(string(p), root+"/") }

// Diff shows what changes come to. What others did between two of them is left out, if it can be told apart.
func (s *Store) Diff(ctx context.Context, changes []Change, root string) ([]FileDiff, error) {
	diffs := []FileDiff{}
	nested := map[Path]bool{} // the .git folders that come or go
	for _, chain := range chains(changes) {
		path, after := chain[0].Path, version{State: chain[len(chain)-1].After}
		if nested[path] = path == path.GitFolder() && !chain[0].IsFile(); nested[path.GitFolder()] {
			continue
		}
		before, err := s.revertAll(after, chain)
		if errors.Is(err, errOverlap) {
			before = version{State: chain[0].Before}
		} else if err != nil {
			return nil, err
		}
		if before.Same(after.State) || !before.hasContents() && !after.hasContents() {
			continue
		}
		diff, err := s.diff(path.From(root), before, after)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		diffs = append(diffs, diff)
	}
	return diffs, nil
}

func (s *Store) diff(path string, before, after version) (FileDiff, error) {
	if before.hasContents() && after.hasContents() && before.Kind != after.Kind { // git takes this only as two changes
		gone, goneErr := s.diff(path, before, version{})
		come, err := s.diff(path, version{}, after)
		return FileDiff{path, Modified, come.Added, gone.Removed, gone.Binary || come.Binary, gone.Patch + come.Patch}, errors.Join(goneErr, err)
	}
	diff := FileDiff{Path: path, Status: Change{Before: before.State, After: after.State}.Status()}
	old, err := s.read(before)
	if err != nil {
		return diff, err
	}
	current, err := s.read(after)
	if err != nil {
		return diff, err
	}
	from, to := quote("a/"+strings.TrimPrefix(path, "/")), quote("b/"+strings.TrimPrefix(path, "/"))
	diff.Patch = "diff --git " + from + " " + to + "\n"
	switch {
	case diff.Status == Added:
		diff.Patch, from = fmt.Sprintf("%snew file mode %o\n", diff.Patch, after.gitMode()), "/dev/null"
	case diff.Status == Deleted:
		diff.Patch, to = fmt.Sprintf("%sdeleted file mode %o\n", diff.Patch, before.gitMode()), "/dev/null"
	case before.gitMode() != after.gitMode():
		diff.Patch += fmt.Sprintf("old mode %o\nnew mode %o\n", before.gitMode(), after.gitMode())
	}
	if before.Contents.Sum == after.Contents.Sum {
		return diff, nil
	}
	if diff.Binary = !isText(old) || !isText(current); diff.Binary {
		diff.Patch += "Binary files " + from + " and " + to + " differ\n"
		return diff, nil
	}
	unified, err := udiff.ToUnifiedDiff(from, to, string(old), udiff.Lines(string(old), string(current)), udiff.DefaultContextLines)
	for _, hunk := range unified.Hunks {
		for _, line := range hunk.Lines {
			switch line.Kind {
			case udiff.Insert:
				diff.Added++
			case udiff.Delete:
				diff.Removed++
			case udiff.Equal:
			}
		}
	}
	diff.Patch += unified.String()
	return diff, err
}

func isText(data []byte) bool {
	return len(data) <= maxDiffBytes && !isBinary(data) && utf8.Valid(data)
}

func (s State) gitMode() uint32 {
	if s.Kind == tree.Link {
		return 0o120000
	}
	return 0o100000 | s.Mode
}

// quote writes a name as git does, so that none can pass for more lines of the patch.
func quote(name string) string {
	var quoted strings.Builder
	valid := utf8.ValidString(name)
	for _, b := range []byte(name) {
		if b < ' ' || b == '"' || b == '\\' || b == 0x7f || b > 0x7f && !valid {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	if quoted.Len() == len(name) {
		return name
	}
	return `"` + quoted.String() + `"`
}
