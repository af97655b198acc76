package tree

import (
	"time"

	"golang.org/x/sys/unix"
)

// openDirect opens the folder at the absolute path, and follows no link on the way.
func openDirect(path string) (int, error) {
	return unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW_ANY|unix.O_CLOEXEC, 0)
}

// birth returns when what is at path was made, or the zero time, and how many names it has.
func birth(path string) (born time.Time, links uint32) {
	var info unix.Stat_t
	// macOS moves the birth back when a program, such as tar, gives a new file an old time.
	if unix.Lstat(path, &info) != nil || info.Btim == info.Mtim || info.Btim.Sec <= 0 {
		return born, 0
	}
	return time.Unix(info.Btim.Unix()), uint32(info.Nlink)
}
