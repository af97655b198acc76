package store

import (
	"path/filepath"

	"golang.org/x/sys/unix"

	"chi/engine/disk"
)

// titleName is a copy of a title that a list would not find at the start of the log.
const titleName = "title"

// Rename logs a title that takes the place of any earlier one.
func (l *Log) Rename(entry Entry) error {
	if err := l.write(entry); err != nil {
		return err
	}
	return l.copyTitle(entry.Title)
}

func (l *Log) copyTitle(title string) error {
	if err := disk.Replace(filepath.Join(l.Dir, titleName), []byte(title), disk.FileMode); err != nil {
		return writeError(err)
	}
	return nil
}

// copiedTitle returns "" if the session in dir has no such copy.
func copiedTitle(dir string) string {
	fd, err := unix.Open(filepath.Join(dir, titleName), unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var buffer [256]byte
	read, _ := unix.Read(fd, buffer[:])
	return string(buffer[:max(read, 0)])
}
