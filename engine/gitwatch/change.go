package gitwatch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"chi/engine/fspath"
	"chi/engine/guard/gitconfig"
	"chi/engine/plain"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/sys/unix"
)

// asideSuffix is given to a refused file of which no copy can be held.
const asideSuffix = ".refused"

// A change is to one file. A side is nil where there is no file.
type change struct {
	path          string
	before, after *file
	// keys are the settings that it is about. With none, it is about the whole file.
	keys []string
}

// changes returns how what was found differs from what is trusted, in ways that can run a program.
func (s *scan) changes() (changes []change) {
	paths := slices.Concat(slices.Collect(maps.Keys(s.trusted)), slices.Collect(maps.Keys(s.found)))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		c := change{path: path, before: s.trusted[path], after: s.found[path]}
		old, soundBefore := c.before.entries()
		now, soundAfter := c.after.entries()
		switch {
		case c.before.equal(c.after):
			continue
		case c.after == nil && (c.before.Kind == pointer || c.before.GitDir != "" && stampOf(filepath.Join(c.before.GitDir, "HEAD")) == stamp{}):
			continue // a repository is gone
		case c.after != nil && c.after.Kind == pointer && s.gitDirs[fspath.Resolve(c.after.target(path))] && !bytes.Contains(c.after.Data, []byte{0}) && s.leadsStraight(c):
			continue // it names a git folder that is watched
		case soundBefore && soundAfter:
			if c.keys = s.changedKeys(path, old, now); c.keys == nil {
				continue
			}
		}
		changes = append(changes, c)
	}
	return changes
}

// leadsStraight reports whether a pointer has no link on its way that a command could turn.
func (s *scan) leadsStraight(c change) bool {
	typed := strings.TrimPrefix(strings.TrimRight(string(c.after.Data), "\r\n"), "gitdir: ")
	target := c.after.target(c.path)
	return typed == filepath.Clean(typed) && (s.area(target) == "" || fspath.Resolve(target) == target)
}

// changedKeys returns the keys that run a program before or after, and whose values differ.
func (p place) changedKeys(path string, before, after []gitconfig.Entry) (keys []string) {
	values, runs := [2]map[string][]string{{}, {}}, map[string]bool{}
	for side, entries := range [][]gitconfig.Entry{before, after} {
		for _, entry := range entries {
			key := entry.Key()
			values[side][key] = append(values[side][key], entry.Value)
			// With core.worktree, the user's next checkout could write anywhere.
			leadsOut := key == "core.worktree" && p.area(fspath.Resolve(fspath.Abs(entry.Value, filepath.Dir(path), ""))) == ""
			runs[key] = runs[key] || leadsOut || entry.RunsProgram()
		}
	}
	for _, key := range slices.Sorted(maps.Keys(runs)) {
		if runs[key] && !slices.Equal(values[0][key], values[1][key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

// name is a path as the user would write it.
func (p place) name(path string) string {
	if rest, found := strings.CutPrefix(path, p.tree+"/"); found && p.tree != "" {
		path = rest
	}
	return plain.VisibleLine(path)
}

// summary names what changed. It holds no value of a setting.
func (p place) summary(changes []change) string {
	const maxNames = 8
	var names []string
	for _, c := range changes[:min(len(changes), maxNames)] {
		name := p.name(c.path)
		if c.keys != nil {
			name = plain.VisibleLine(plain.Clip(strings.Join(c.keys, ", "), 300)) + " in " + name
		}
		names = append(names, name)
	}
	if more := len(changes) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

// diff shows the changes in unified form.
func (p place) diff(changes []change) string {
	const maxDiffBytes = 512 << 10
	var all strings.Builder
	for i, c := range changes {
		if all.Len() > maxDiffBytes {
			fmt.Fprintf(&all, "(%d more files are not shown)\n", len(changes)-i)
			break
		}
		before, after := c.show(c.before), c.show(c.after)
		if before == after || c.before != nil && c.after != nil && c.before.Kind == hook && c.before.Mode&0o100 != c.after.Mode&0o100 {
			before, after = c.before.mode()+before, c.after.mode()+after
		}
		all.WriteString(udiff.Unified(p.name(c.path), p.name(c.path), before, after))
	}
	return all.String()
}

func (f *file) mode() string {
	if f == nil {
		return ""
	}
	return fmt.Sprintf("(mode %o)\n", f.Mode)
}

func (c change) show(f *file) string {
	const maxShown = 64 << 10
	switch {
	case f == nil:
		return ""
	case f.Kind == link:
		return "(a link to " + plain.VisibleLine(string(f.Data)) + ")\n"
	case f.Kind == opaque:
		return "(a file that cannot be read)\n"
	case c.keys != nil:
		var lines strings.Builder
		for _, entry := range c.entriesOf(f) {
			lines.WriteString(plain.VisibleLine(entry.Key()+" = "+entry.Value) + "\n")
		}
		return lines.String()
	case len(f.Data) > maxShown || !utf8.Valid(f.Data):
		return fmt.Sprintf("(%d bytes, not shown)\n", len(f.Data))
	}
	return string(f.Data)
}

// entriesOf returns the settings in f that the change is about.
func (c change) entriesOf(f *file) []gitconfig.Entry {
	entries, _ := f.entries()
	return slices.DeleteFunc(entries, func(entry gitconfig.Entry) bool {
		_, found := slices.BinarySearch(c.keys, entry.Key())
		return !found
	})
}

// reversed returns the changes that undo these.
func reversed(changes []change) []change {
	back := slices.Clone(changes)
	for i, c := range back {
		back[i].before, back[i].after = c.after, c.before
	}
	return back
}

// apply makes the changes on disk. It writes nothing outside the place, wherever a link leads.
func (p place) apply(changes []change) error {
	var errs []error
	// Removals come first, since a link may stand where a folder belongs.
	for _, removes := range []bool{true, false} {
		for _, c := range changes {
			if (c.after == nil) != removes {
				continue
			}
			if err := p.applyOne(c); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", p.name(c.path), err))
			}
		}
	}
	return errors.Join(errs...)
}

func (p place) applyOne(c change) error {
	root, err := os.OpenRoot(p.area(c.path))
	if err != nil {
		return err
	}
	defer root.Close()
	name, err := filepath.Rel(root.Name(), c.path)
	if err != nil {
		return err
	}
	dir, wanted := filepath.Dir(name), c.result()
	if info, err := root.Stat(dir); err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = root.Chmod(dir, info.Mode()|0o700) // what follows says whether it mattered
	}
	switch {
	case c.before != nil && c.before.Kind == opaque:
		if err := root.Rename(name, name+asideSuffix); err != nil || wanted == nil {
			return err
		}
	case wanted == nil:
		if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if wanted.Kind == opaque {
		return root.Rename(name+asideSuffix, name)
	}
	return replace(root, name, wanted)
}

// result is what the file must become. Settings that the change is not about stay as they are on disk.
func (c change) result() *file {
	if c.keys == nil {
		return c.after
	}
	current := readFile(c.path, settings, "")
	if _, sound := current.entries(); !sound || current == nil {
		return c.after
	}
	others := func(f *file) (lines []string) {
		entries, _ := f.entries()
		for _, entry := range entries {
			if _, found := slices.BinarySearch(c.keys, entry.Key()); !found {
				lines = append(lines, entry.Text())
			}
		}
		return lines
	}
	if slices.Equal(others(current), others(c.after)) && c.after != nil {
		return c.after
	}
	var text []byte
	from := 0
	for _, entry := range c.entriesOf(current) {
		text, from = append(text, bytes.TrimRight(current.Data[from:entry.Start], " \t")...), entry.End
		if bytes.HasSuffix(text, []byte("\n")) && bytes.HasPrefix(current.Data[from:], []byte("\n")) {
			from++
		}
	}
	text = append(text, current.Data[from:]...)
	if added := c.entriesOf(c.after); len(added) > 0 {
		text = append(text, '\n') // also ends a line that a backslash continues
		for _, entry := range added {
			text = append(text, entry.Text()...)
		}
	}
	return &file{Kind: settings, Mode: current.Mode, Data: text}
}

// replace puts f at name in one step.
func replace(root *os.Root, name string, f *file) error {
	draft := name + ".chi" + asideSuffix
	err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.RemoveAll(draft))
	if err != nil {
		return err
	}
	if f.Kind == link {
		err = root.Symlink(string(f.Data), draft)
	} else if out, failed := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.Mode); failed != nil {
		return failed
	} else {
		_, err = out.Write(f.Data)
		err = errors.Join(err, out.Chmod(f.Mode), out.Close())
	}
	if stampOf(filepath.Join(root.Name(), name)).is(unix.S_IFDIR) && err == nil {
		err = root.Rename(name, name+asideSuffix)
	}
	if err == nil {
		return root.Rename(draft, name)
	}
	return errors.Join(err, root.Remove(draft))
}
