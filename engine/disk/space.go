package disk

import (
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// IsFull reports whether err is for want of room: on the disk, in a quota, or under a limit on a file's size.
func IsFull(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) || errors.Is(err, unix.EFBIG)
}

// Free returns how many bytes can be written in dir, which need not exist yet. It is 0 if no file can be made.
func Free(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	switch {
	case errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir):
		return Free(filepath.Dir(dir))
	case err != nil || stat.Files > 0 && stat.Ffree == 0:
		return 0, err
	}
	return int64(stat.Bavail * uint64(stat.Bsize)), nil
}
