package tree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"chi/engine/checkpoint/pack"
)

// A task may put a link in the place of a folder at any moment, and chi is not in the task's
// sandbox. So contents are read and written only through a folder that was reached by no link.

// OpenFolder opens the folder at the absolute path. The error is ENOTDIR if the path passes through a link.
func OpenFolder(path string) (*os.Root, error) {
	fd, err := openDirect(path)
	if errors.Is(err, unix.ELOOP) {
		return nil, unix.ENOTDIR
	} else if err != nil {
		return nil, err
	}
	direct := os.NewFile(uintptr(fd), path)
	defer direct.Close()
	want, err := direct.Stat()
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path + "/.") // the dot keeps it from waiting on a pipe
	if err != nil {
		return nil, err
	}
	got, err := root.Stat(".")
	if err == nil && !os.SameFile(got, want) {
		err = unix.ENOTDIR
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return root, nil
}

// Look returns the entry at path, without its contents' place, and the contents.
// It is nil if nothing is there, or if the path passes through a link.
func Look(path string) (*Entry, []byte) {
	var r reader
	defer r.close()
	var info unix.Stat_t
	dir, name := filepath.Split(path)
	err := r.enter(dir)
	if err == nil {
		err = unix.Fstatat(r.fd, "./"+name, &info, unix.AT_SYMLINK_NOFOLLOW)
	}
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return nil, nil
	} else if err != nil {
		return &Entry{Kind: Unreadable}, nil
	}
	entry := entryOf(name, &info)
	if entry.Kind > Link {
		return &entry, nil
	}
	if info.Size > pack.MaxBytes {
		entry.Kind = TooLarge
		return &entry, nil
	}
	data, err := r.read(dir, &entry)
	if entry.Contents.Sum = pack.SumOf(data); err != nil {
		entry.Kind = Unreadable
	}
	return &entry, data
}

// A reader reads files, and keeps the last one's folder open. It is for one goroutine, and must be closed.
type reader struct {
	dir    string // "" if fd is not open
	fd     int
	buffer []byte
}

func (r *reader) enter(dir string) (err error) {
	if dir == r.dir {
		return nil
	}
	r.close()
	if r.fd, err = openDirect(dir); err == nil {
		r.dir = dir
	}
	return err
}

func (r *reader) close() {
	if r.dir != "" {
		r.dir = ""
		_ = unix.Close(r.fd)
	}
}

// read returns as much as the entry's stat gave, valid until the next read.
// A file that has grown since has another stat, and is read again by the next scan.
func (r *reader) read(dir string, entry *Entry) ([]byte, error) {
	if err := r.enter(dir); err != nil {
		return nil, err
	}
	size := int(entry.Stat.Size)
	if entry.Kind == Link {
		size = 4 << 10 // some file systems give a link no size
	}
	r.buffer = slices.Grow(r.buffer[:0], size)[:size]
	if entry.Kind == Link {
		n, err := unix.Readlinkat(r.fd, entry.Name, r.buffer)
		return r.buffer[:max(n, 0)], err
	}
	fd, err := unix.Openat(r.fd, entry.Name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for have := 0; have < size; {
		n, err := unix.Read(fd, r.buffer[have:])
		if n <= 0 {
			return r.buffer[:have], err
		}
		have += n
	}
	return r.buffer, nil
}
