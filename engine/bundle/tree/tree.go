// Package tree reads the source of a bundle wholly into memory, within limits,
// so that what the user is shown is what gets installed.
package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"chi/engine/disk"
	"chi/engine/hint"
)

// Limits of one source, unpacked.
const (
	MaxBytes = 64 << 20
	MaxFiles = 10_000
)

// A Tree holds files by their clean, relative slash paths.
type Tree map[string]File

// A File is a regular file's contents.
type File struct {
	Data       []byte
	Executable bool
}

// Ignored reports whether the slash path can be no part of an installed
// bundle: hidden files, the litter of macOS and npm, and what serves only
// chi bundle test and chi bundle try.
func Ignored(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return top == "test" || top == "sample" || IsLitter(name)
}

// IsLitter reports whether the slash path is, or lies in, a hidden file or what macOS or npm leaves.
func IsLitter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, ".") || part == "__MACOSX" || part == "node_modules" {
			return true
		}
	}
	return false
}

// IsBackup reports whether a file of that name is an editor's copy of another.
// It is installed if the manifest lists it, but nothing takes it for the author's.
func IsBackup(name string) bool {
	return strings.HasSuffix(name, "~") || strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#")
}

// A collector builds a Tree and holds it to the limits.
type collector struct {
	files Tree
	count int
	bytes int64
}

// admit counts an entry, before any of it is read, and refuses all but regular files.
func (c *collector) admit(name string, info fs.FileInfo) error {
	c.count++
	c.bytes += min(max(info.Size(), 0), MaxBytes+1)
	switch mode := info.Mode(); {
	case mode&fs.ModeSymlink != 0:
		return hint.With(fmt.Errorf("%q is a symbolic link", name), "put a copy of the file in its place")
	case !mode.IsRegular():
		return hint.With(fmt.Errorf("%q is not a regular file", name), "remove it")
	}
	return checkLimits(c.count, c.bytes)
}

// CheckLimits refuses a tree that could not be read back.
func (t Tree) CheckLimits() error {
	var bytes int64
	for _, file := range t {
		bytes += int64(len(file.Data))
	}
	return checkLimits(len(t), bytes)
}

func checkLimits(files int, bytes int64) error {
	switch {
	case files > MaxFiles:
		return hint.With(errors.New("it holds over 10,000 files"), "leave out what the bundle does not need")
	case bytes > MaxBytes:
		return tooLarge()
	}
	return nil
}

func tooLarge() error {
	return hint.With(fmt.Errorf("it is %w: the limit is %s unpacked", disk.ErrTooLarge, disk.Size(MaxBytes)), "leave out what the bundle does not need")
}

// add reads an admitted file, which must have the size that it was admitted with.
func (c *collector) add(name string, info fs.FileInfo, contents io.Reader) error {
	if _, twice := c.files[name]; twice {
		return fmt.Errorf("it holds %q twice", name)
	}
	data, err := io.ReadAll(io.LimitReader(contents, info.Size()+1))
	if err != nil {
		return fmt.Errorf("read %q: %w", name, err)
	}
	if int64(len(data)) != info.Size() {
		return hint.With(fmt.Errorf("%q changed while it was read", name), "try again")
	}
	c.files[name] = File{Data: data, Executable: info.Mode()&0o100 != 0}
	return nil
}

// Read returns the files of a folder, but for those that are Ignored.
func Read(folder fs.FS) (Tree, error) {
	c := collector{files: Tree{}}
	infos := map[string]fs.FileInfo{}
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case Ignored(name) && entry.IsDir():
			return fs.SkipDir
		case Ignored(name) || entry.IsDir():
			return nil
		}
		if infos[name], err = entry.Info(); err != nil {
			return err
		}
		return c.admit(name, infos[name])
	})
	if err != nil {
		return nil, err
	}
	for name, info := range infos {
		file, err := folder.Open(name)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(c.add(name, info, file), file.Close()); err != nil {
			return nil, err
		}
	}
	return c.files, nil
}

// IsLocal reports whether name is a clean slash path that stays inside its folder.
func IsLocal(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, "\\\x00")
}
