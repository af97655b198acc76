package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// ErrLocked is wrapped by TryLock's error for a lock that another holds.
var ErrLocked = errors.New("held by another process")

// Lock waits for the exclusive lock on the file at path, making the file and
// its folder if need be. The kernel gives a lock up when its holder dies.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return nil, err
	}
	return lockFile(path, syscall.LOCK_EX)
}

// LockContext is Lock, unless ctx ends first.
func LockContext(ctx context.Context, path string) (unlock func(), err error) {
	return keepTrying(ctx, func() (func(), error) {
		if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
			return nil, err
		}
		return lockFile(path, syscall.LOCK_EX|syscall.LOCK_NB)
	})
}

// LockDirContext is LockDir, unless ctx ends first.
func LockDirContext(ctx context.Context, dir string) (unlock func(), err error) {
	return keepTrying(ctx, func() (func(), error) { return lockDir(dir, syscall.LOCK_EX|syscall.LOCK_NB) })
}

// keepTrying tries a lock at growing pauses, since a blocked flock cannot be cancelled.
func keepTrying(ctx context.Context, try func() (unlock func(), err error)) (unlock func(), err error) {
	const shortestPause, longestPause = 2 * time.Millisecond, 250 * time.Millisecond
	for pause := shortestPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		if unlock, err := try(); !errors.Is(err, ErrLocked) {
			return unlock, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// TryLock takes the lock on the file at path, in a folder that exists, unless
// another keeps it. It outwaits those that hold a lock for an instant: IsLocked,
// and a child between its fork and exec.
func TryLock(path string) (unlock func(), err error) {
	const attempts, pause = 20, 5 * time.Millisecond
	for range attempts {
		if unlock, err = lockFile(path, syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, ErrLocked) {
			break
		}
		time.Sleep(pause)
	}
	return unlock, err
}

// IsLocked reports whether a process holds the lock on the file at path.
func IsLocked(path string) bool {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(fd)
	return errors.Is(flock(fd, syscall.LOCK_SH|syscall.LOCK_NB), ErrLocked)
}

// LockDir waits for the lock on a folder itself, which leaves no file behind.
// If the folder was removed meanwhile, the error wraps fs.ErrNotExist.
func LockDir(dir string) (unlock func(), err error) { return lockDir(dir, syscall.LOCK_EX) }

func lockDir(dir string, how int) (unlock func(), err error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	if unlock, err = hold(folder, how); err != nil {
		return nil, err
	}
	held, _ := folder.Stat()
	if now, _ := os.Stat(dir); !os.SameFile(held, now) {
		unlock()
		return nil, fmt.Errorf("lock %s: %w", dir, fs.ErrNotExist)
	}
	return unlock, nil
}

func lockFile(path string, how int) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, FileMode)
	if err != nil {
		return nil, err
	}
	return hold(file, how)
}

// hold locks file, and takes over the closing of it.
func hold(file *os.File, how int) (unlock func(), err error) {
	unlock = func() { _ = file.Close() }
	if err := flock(int(file.Fd()), how); err != nil {
		unlock()
		return nil, fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	return unlock, nil
}

func flock(fd, how int) error {
	for {
		switch err := syscall.Flock(fd, how); {
		case errors.Is(err, syscall.EWOULDBLOCK):
			return ErrLocked
		case !errors.Is(err, syscall.EINTR):
			return err
		}
	}
}
