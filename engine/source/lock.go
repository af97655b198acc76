package source

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"chi/engine/disk"
)

// lock waits for the right to refresh the source. It may be held for a minute,
// and a blocked flock cannot be cancelled, so it is tried at growing pauses.
func (s Source) lock(ctx context.Context) (unlock func(), err error) {
	const shortestPause, longestPause = 2 * time.Millisecond, 250 * time.Millisecond
	if err := os.MkdirAll(s.folder(), disk.DirMode); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(s.folder(), ".lock"), os.O_CREATE|os.O_RDWR, disk.FileMode)
	if err != nil {
		return nil, err
	}
	for pause := shortestPause; err == nil; pause = min(2*pause, longestPause) {
		switch err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
		case err == nil:
			return func() { _ = file.Close() }, nil
		case errors.Is(err, syscall.EWOULDBLOCK), errors.Is(err, syscall.EINTR):
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
			err = ctx.Err()
		}
	}
	return nil, errors.Join(err, file.Close())
}
