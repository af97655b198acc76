package change

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"chi/engine/checkpoint/tree"
)

// tempName is always the same, so that a second run clears away what a killed one left.
const tempName = tree.TempPrefix + "undo"

// errChanged means that a path is no longer as its plan found it.
var errChanged = errors.New(changedSince)

// Apply carries out a plan's changes, and returns the paths that it had to leave. Each file is
// replaced in one step. After an error or a crash it can be called again, and does what remains.
func (s *Store) Apply(changes []Change) ([]Left, error) {
	var left []Left
	skipped := map[Path]bool{}
	backward := slices.Backward(changes)
	for _, pass := range []struct {
		order func(func(int, Change) bool)
		step  func(Change) error
	}{{backward, remove}, {slices.All(changes), s.create}, {backward, setFolderMode}} {
		for _, c := range pass.order {
			if skipped[c.Path] {
				continue
			}
			err := pass.step(c)
			if reason := reasonToLeave(err); reason != "" {
				left, skipped[c.Path] = append(left, Left{c.Path, reason}), true
			} else if err != nil {
				if errno, ok := errors.AsType[syscall.Errno](err); ok {
					err = errno // without the name of a temporary file
				}
				return nil, fmt.Errorf("%s: %w", c.Path, err)
			}
		}
	}
	return left, nil
}

// reasonToLeave is "" for an error that may pass, such as a full disk.
func reasonToLeave(err error) string {
	switch {
	case errors.Is(err, errChanged):
		return changedSince
	case errors.Is(err, syscall.ENOTEMPTY):
		return "the folder holds other files"
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.EEXIST):
		return "something else has taken its folder's place"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.EBUSY):
		return "it may not be changed"
	}
	return ""
}

// needsRemoval is false where one rename can do the whole change.
func (c Change) needsRemoval() bool {
	return c.Before.exists() && (!c.After.exists() || c.Before.isFolder() != c.After.isFolder())
}

func remove(c Change) error {
	if !c.needsRemoval() {
		return nil
	}
	switch now := look(c.Path); {
	case !now.exists() || now.Same(c.After) || now.isFolder() && c.After.isFolder():
		return nil
	case !now.Same(c.Before) && (!now.isFolder() || !c.Before.isFolder()):
		return errChanged
	}
	return inFolderOf(c.Path, func() error { return os.Remove(string(c.Path)) })
}

func (s *Store) create(c Change) error {
	if !c.After.exists() {
		return nil
	}
	expected, path := c.Before, string(c.Path)
	if c.needsRemoval() {
		expected = State{}
	}
	switch now := look(c.Path); {
	case now.Same(c.After) || now.isFolder() && c.After.isFolder():
		return nil
	case !now.Same(expected):
		return errChanged
	case !isDirect(c.Path):
		return syscall.ENOTDIR
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if c.After.isFolder() {
		return inFolderOf(c.Path, func() error { return os.Mkdir(path, 0o700) })
	}
	data, err := s.read(version{State: c.After})
	if err != nil {
		return err
	}
	return inFolderOf(c.Path, func() error { return replace(path, c.After, data) })
}

// setFolderMode comes last, since a folder that is read-only could not be filled.
func setFolderMode(c Change) error {
	if !c.After.isFolder() {
		return nil
	}
	return syscall.Chmod(string(c.Path), c.After.Mode)
}

func replace(path string, state State, data []byte) (err error) {
	temp := filepath.Join(filepath.Dir(path), tempName)
	_ = os.Remove(temp) // there is seldom one
	if state.Kind == tree.Link {
		err = os.Symlink(string(data), temp)
	} else {
		err = writeFor(path, temp, state.Mode, data)
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

// writeFor makes the file temp, to take the place of path.
func writeFor(path, temp string, mode uint32, data []byte) error {
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	var like syscall.Stat_t
	replaces := syscall.Lstat(path, &like) == nil
	if replaces || syscall.Lstat(filepath.Dir(path), &like) == nil {
		_ = file.Chown(int(like.Uid), int(like.Gid)) // only root may give a file away
	}
	if _, err = file.Write(data); err == nil && replaces {
		err = file.Sync()
	}
	return cmp.Or(err, syscall.Fchmod(int(file.Fd()), mode), file.Close())
}

// inFolderOf runs act and, if the folder of path is the user's own and read-only, opens that for the moment.
func inFolderOf(path Path, act func() error) error {
	err := act()
	dir := filepath.Dir(string(path))
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	folder, _ := tree.Look(dir)
	if folder == nil || folder.Kind != tree.Folder || syscall.Chmod(dir, folder.Mode|0o700) != nil {
		return err
	}
	return cmp.Or(act(), syscall.Chmod(dir, folder.Mode))
}
