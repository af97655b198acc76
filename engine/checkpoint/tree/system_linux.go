package tree

import (
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// openDirect opens the folder at the absolute path, and follows no link on the way.
func openDirect(path string) (int, error) {
	const flags = unix.O_PATH | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Open("/", flags, 0)
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if err != nil {
			break
		}
		outer := fd
		fd, err = unix.Openat(outer, name, flags, 0)
		_ = unix.Close(outer)
	}
	return fd, err
}

// birth returns when what is at path was made, or the zero time, and how many names it has.
func birth(path string) (born time.Time, links uint32) {
	var info unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_NLINK, &info)
	if err != nil || info.Mask&unix.STATX_BTIME == 0 || info.Btime.Sec == 0 {
		return born, 0
	}
	return time.Unix(info.Btime.Sec, int64(info.Btime.Nsec)), info.Nlink
}
