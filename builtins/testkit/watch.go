package testkit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"chi/engine/bundle/tree"
	"chi/engine/hint"
	"chi/engine/plain"
)

// quietTime is the pause that ends a save, which may be several changes.
const quietTime = 30 * time.Millisecond

// Watch runs the tests, and again after each save in the bundle's folder, until
// ctx ends. A save cuts short the run under way.
func (s Suite) Watch(ctx context.Context) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return cannotWatch(err)
	}
	defer watcher.Close()
	for {
		// Before the files are read, so that no save falls between.
		if err := watchFolders(watcher, s.Dir); err != nil {
			return cannotWatch(err)
		}
		run, cancel := context.WithCancel(ctx)
		done := make(chan struct{})
		go func() {
			defer close(done)
			s.runAndWait(run)
		}()
		changed := awaitSave(ctx, watcher)
		cancel()
		<-done
		if ctx.Err() != nil {
			return ctx.Err()
		}
		fmt.Fprintf(s.Out, "\n%s changed\n", plain.Visible(strings.TrimPrefix(changed, s.Dir+"/")))
	}
}

func (s Suite) runAndWait(ctx context.Context) {
	err := s.Run(ctx)
	if ctx.Err() != nil {
		return
	}
	if err != nil && !errors.Is(err, ErrFailed) {
		fmt.Fprintln(s.Out, plain.Clean(hint.Text(err)))
	}
	fmt.Fprintln(s.Out, "Watching for changes; Ctrl-C ends it.")
}

func cannotWatch(err error) error {
	return hint.With(fmt.Errorf("watch the bundle's folder: %w", err), "if the system is out of watches or open files, raise its limit")
}

// watchFolders watches folders rather than files, which a save by rename replaces.
func watchFolders(watcher *fsnotify.Watcher, root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			if path != root && (unwatched(path) || path == filepath.Join(root, "sample")) {
				return fs.SkipDir
			}
			err = watcher.Add(path)
		}
		if path != root && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
			return nil
		}
		return err
	})
}

// unwatched also covers what the tests themselves write, if TMPDIR or a log of the report is in the folder.
func unwatched(path string) bool {
	name := filepath.Base(path)
	return tree.IsLitter(name) || tree.IsBackup(name) || strings.HasPrefix(name, homePrefix) || strings.HasSuffix(name, ".log")
}

// awaitSave returns the path that changed last, once changes pause or ctx ends.
func awaitSave(ctx context.Context, watcher *fsnotify.Watcher) (changed string) {
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return changed
		case <-quiet:
			return changed
		case <-watcher.Errors: // changes were lost
			changed, quiet = "something", time.After(quietTime)
		case change := <-watcher.Events:
			if change.Op != fsnotify.Chmod && !unwatched(change.Name) {
				changed, quiet = change.Name, time.After(quietTime)
			}
		}
	}
}
