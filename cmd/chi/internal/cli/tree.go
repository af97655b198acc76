package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/hint"
)

// MakeTemporary makes a folder under TMPDIR, and returns its path without links.
func (w Workspace) MakeTemporary(prefix string) (string, error) {
	root, err := os.MkdirTemp(w.Dirs.Temp, prefix)
	if err != nil {
		return "", hint.With(fmt.Errorf("make the temporary folders: %w", err), "point TMPDIR at a folder that you can write in")
	}
	return fspath.Resolve(root), nil
}

// CopyTree makes the folder to as a copy of from, or empty if from is "". It
// leaves out the folder skip, which may lie inside from, and anything by which
// work in the copy would change the original. What cannot be read is warned of.
func CopyTree(ctx context.Context, to, from, skip string, warn func(error)) error {
	if from == "" {
		return os.Mkdir(to, disk.DirMode)
	}
	from = fspath.Resolve(from)
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		target := filepath.Join(to, strings.TrimPrefix(path, from))
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
		case path == skip, entry.IsDir() && strings.HasSuffix(path, "/.git/worktrees"): // points at the real worktrees
			return fs.SkipDir
		case entry.IsDir():
			err = os.Mkdir(target, disk.DirMode)
		case entry.Name() == ".git": // a worktree's pointer to the real repository
		case entry.Type() == fs.ModeSymlink:
			err = copyLink(target, path, to, from)
		case entry.Type().IsRegular():
			err = copyFile(target, path)
		}
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			warn(fmt.Errorf("not copied: %w", err))
		} else if err != nil {
			return fmt.Errorf("copy the working files: %w", err)
		}
		return nil
	})
}

// copyLink keeps a link into the tree inside the copy.
func copyLink(target, link, to, from string) error {
	destination, err := os.Readlink(link)
	if err != nil {
		return err
	}
	if resolved := fspath.Resolve(link); filepath.IsAbs(destination) && fspath.Within(from, resolved) {
		destination = filepath.Join(to, resolved[len(from):])
	}
	return os.Symlink(destination, target)
}

func copyFile(target, path string) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	copied, err := os.OpenFile(target, os.O_CREATE|os.O_EXCL|os.O_WRONLY, info.Mode().Perm()|disk.FileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}

// RemoveTree is os.RemoveAll that also gets past read-only folders.
func RemoveTree(root string) error {
	if os.RemoveAll(root) == nil {
		return nil
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, disk.DirMode)
		}
		return nil
	})
	return os.RemoveAll(root)
}
