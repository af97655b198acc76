package engine

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"chi/engine/event"
)

const (
	// saveSettles lets an editor finish a save that takes several steps.
	saveSettles = 50 * time.Millisecond
	// maxWatched is how many folders of one dev install are watched.
	maxWatched = 100
)

// WatchEdits takes up the edits of dev installs as they are saved, until ctx or the
// session ends. It must follow Start. Without a dev install it holds nothing of the system's.
func (s *Session) WatchEdits(ctx context.Context) {
	ctx, done := s.whileAlive(ctx)
	defer done()
	for ctx.Err() == nil {
		if len(devDirs(s.Bundles())) == 0 {
			select {
			case <-s.active.changed:
			case <-ctx.Done():
			}
		} else if err := s.watchDevInstalls(ctx); err != nil {
			s.warn("edits of dev installs will show only at the next turn or command: " + err.Error())
			return
		}
	}
}

// watchDevInstalls returns when the bundles in force change, since their folders may have too.
func (s *Session) watchDevInstalls(ctx context.Context) error {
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
			for _, dir := range devDirs(s.Bundles()) {
				watchTree(watcher, dir) // each time, since a save may have made a folder
			}
			s.exclusively(ctx, func(ctx context.Context) event.Result {
				s.TakeUpEdits(ctx)
				return event.Result{}
			})
		case <-s.active.changed:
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
