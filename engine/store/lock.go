package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"chi/engine/disk"
)

const lockName = "lock"

// ErrLive is wrapped by the error for a session that another process has open.
var ErrLive = errors.New("open in another process")

// claim takes a session's lock, which the kernel gives up when its holder dies.
func claim(dir string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, lockName), os.O_CREATE|os.O_RDWR, disk.FileMode)
	if err != nil {
		return nil, err
	}
	// IsLive holds the lock for an instant, and so may a child between its fork and exec.
	const attempts, pause = 20, 5 * time.Millisecond
	for range attempts {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		time.Sleep(pause)
	}
	switch {
	case err == nil:
		return file, nil
	case errors.Is(err, syscall.EWOULDBLOCK):
		err = ErrLive
	}
	return nil, errors.Join(fmt.Errorf("session %s is %w", filepath.Base(dir), err), file.Close())
}

// IsLive reports whether a process has the session open.
func IsLive(sessions, id string) bool {
	fd, err := syscall.Open(filepath.Join(sessions, id, lockName), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(fd)
	return errors.Is(syscall.Flock(fd, syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
