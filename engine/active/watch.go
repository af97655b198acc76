package active

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// saveSettles lets an editor finish a save that takes several steps.
	saveSettles = 50 * time.Millisecond
	// maxWatched is how many folders of one dev install are watched.
	maxWatched = 100
)

// Watch calls saved whenever a dev install may have changed, until ctx ends.
// Without a dev install it holds nothing of the system's.
func (b *Bundles) Watch(ctx context.Context, saved func()) {
	for ctx.Err() == nil {
		if len(devDirs(b.List())) == 0 {
			select {
			case <-b.changed:
			case <-ctx.Done():
			}
		} else if err := b.watchDevInstalls(ctx, saved); err != nil {
			b.options.Stream.Warn(fmt.Errorf("edits of dev installs will show only at the next turn or command: %w", err))
			return
		}
	}
}

// watchDevInstalls returns when the bundles in force change, since their folders may have too.
func (b *Bundles) watchDevInstalls(ctx context.Context, saved func()) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()

	settled := time.NewTimer(0)
	defer settled.Stop()
	for {
		select {
		case <-watcher.Events:
			settled.Reset(saveSettles)
		case err := <-watcher.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return err
			}
			settled.Reset(saveSettles)
		case <-settled.C:
			for _, dir := range devDirs(b.List()) {
				watchTree(watcher, dir) // each time, since a save may have made a folder
			}
			saved()
		case <-b.changed:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// watchTree passes over what cannot be watched: a reload reports a folder that is gone.
func watchTree(watcher *fsnotify.Watcher, root string) {
	left := maxWatched
	_ = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil
		case left == 0:
			return fs.SkipAll
		case left < maxWatched && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		left--
		_ = watcher.Add(path)
		return nil
	})
}
