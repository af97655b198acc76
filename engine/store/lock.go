package store

import (
	"errors"
	"fmt"
	"path/filepath"

	"chi/engine/disk"
)

const lockName = "lock"

// ErrLive is wrapped by the error for a session that another process has open.
var ErrLive = errors.New("open in another process")

// claim takes a session's lock, which the kernel gives up when its holder dies.
func claim(dir string) (unlock func(), err error) {
	unlock, err = disk.TryLock(filepath.Join(dir, lockName))
	if errors.Is(err, disk.ErrLocked) {
		err = fmt.Errorf("session %s is %w", filepath.Base(dir), ErrLive)
	}
	return unlock, err
}

// IsLive reports whether a process has the session open.
func IsLive(sessions, id string) bool { return disk.IsLocked(filepath.Join(sessions, id, lockName)) }
