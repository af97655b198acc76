package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"chi/engine/fspath"
	"chi/engine/hint"

	"golang.org/x/sys/unix"
)

// errIrreplaceable means that no new file can take the old one's place: the
// folder is read-only, the owner is someone else, or the file is a mount point.
var errIrreplaceable = errors.New("cannot be replaced")

// Write makes data the contents of the user's file at the absolute path, making
// its folders if need be. Links, mode, owner and extended attributes stay. The
// file is replaced in one step unless that would lose one of them.
func Write(path string, data []byte) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("cannot write %s: the path is not absolute", path)
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = create(fspath.Resolve(path), data)
	case err == nil:
		if err := regular(path, old); err != nil {
			return err
		}
		err = update(fspath.Resolve(path), old, data)
	}
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno // without the name of a temporary file
	}
	err = fmt.Errorf("cannot write %s: %w", path, err)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return hint.With(err, "a file stands where the path needs a folder: choose another path")
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return hint.With(err, "it or its folder is read-only: choose another path, or ask the user")
	}
	return err
}

func create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp, err := createBeside(path, 0o666)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = cmp.Or(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}

func update(path string, old fs.FileInfo, data []byte) error {
	// A rename would get past a file's being read-only.
	if err := unix.Access(path, unix.W_OK); err != nil {
		return err
	}
	if old.Sys().(*syscall.Stat_t).Nlink == 1 {
		if err := replace(path, old, data); !errors.Is(err, errIrreplaceable) {
			return err
		}
	}
	return overwrite(path, old.Size(), data)
}

// replace renames a finished copy over path.
func replace(path string, old fs.FileInfo, data []byte) error {
	temp, err := createBeside(path, 0o600)
	if err != nil {
		return errIrreplaceable
	}
	if _, err = temp.Write(data); err == nil && copyMetadata(temp, path, old) != nil {
		err = errIrreplaceable
	}
	if err = cmp.Or(err, temp.Sync(), temp.Close()); err == nil && os.Rename(temp.Name(), path) != nil {
		err = errIrreplaceable
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}

// overwrite changes the file in place. What it grows by is written first, so
// that a full disk leaves the old contents whole.
func overwrite(path string, oldSize int64, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	shared := min(oldSize, int64(len(data)))
	if _, err = file.WriteAt(data[shared:], shared); err != nil {
		return errors.Join(err, file.Truncate(oldSize), file.Close())
	}
	if _, err = file.WriteAt(data[:shared], 0); err == nil {
		err = file.Truncate(int64(len(data)))
	}
	return cmp.Or(err, file.Close())
}

// createBeside differs from os.CreateTemp in leaving the mode to the umask.
func createBeside(path string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(filepath.Join(filepath.Dir(path), ".chi-tmp-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

func copyMetadata(to *os.File, from string, info fs.FileInfo) error {
	owner := info.Sys().(*syscall.Stat_t)
	// In this order, since chown clears the setuid bit.
	return cmp.Or(to.Chown(int(owner.Uid), int(owner.Gid)), copyAttributes(to.Name(), from), to.Chmod(info.Mode()))
}

// copyAttributes copies extended attributes, which on Linux include the ACL.
func copyAttributes(to, from string) error {
	if size, err := unix.Listxattr(from, nil); err != nil || size == 0 {
		return nil // it has none, or its file system has none
	}
	buffer := make([]byte, 64<<10)
	size, err := unix.Listxattr(from, buffer)
	if err != nil {
		return err
	}
	for name := range strings.FieldsFuncSeq(string(buffer[:size]), func(r rune) bool { return r == 0 }) {
		if size, err = unix.Getxattr(from, name, buffer); err != nil {
			return err
		}
		if err := unix.Setxattr(to, name, buffer[:size], 0); err != nil {
			return err
		}
	}
	return nil
}
