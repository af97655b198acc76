package task

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"chi/engine/config"
	"chi/engine/disk"
)

// The functions here, like WriteOutput, work from any process, whether or not a
// task's session is live.

// List returns the tasks of the session whose folder is dir, oldest first, and an
// error for each that could not be read.
func List(dir string, now time.Time) ([]Task, []error) {
	found, problems := loadAll(dir)
	tasks := make([]Task, len(found))
	for i, task := range found {
		current, err := task.current()
		if err != nil {
			problems = append(problems, err)
		}
		tasks[i] = task.snapshot(current, now)
	}
	return tasks, problems
}

// current asks the supervisor for what the record may not say yet.
func (s stored) current() (record, error) {
	if s.Finished() {
		return s.record, nil
	}
	link, err := s.connect()
	if err != nil {
		return s.record, err
	}
	if latest, err := link.first(); err == nil {
		s.report = latest
	} else if errors.Is(err, io.EOF) {
		s.record, _ = s.conclude(s.record, s.lastSign())
	}
	return s.record, nil
}

// ListAll is List for every session under sessions.
func ListAll(sessions string, now time.Time) (tasks []Task, problems []error) {
	dirs, err := sessionDirs(sessions)
	if err != nil {
		problems = append(problems, err)
	}
	for _, dir := range dirs {
		more, errs := List(dir, now)
		tasks, problems = append(tasks, more...), append(problems, errs...)
	}
	slices.SortStableFunc(tasks, func(a, b Task) int { return a.Created.Compare(b.Created) })
	return tasks, problems
}

func sessionDirs(sessions string) (dirs []string, _ error) {
	entries, err := os.ReadDir(sessions)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(sessions, entry.Name()))
		}
	}
	return dirs, err
}

// Session returns the id of the task's session.
func (t Task) Session() string { return filepath.Base(filepath.Dir(filepath.Dir(string(t.folder())))) }

// Find returns the task with that id, or else the latest with that name. Its error lists the known ones.
func Find(tasks []Task, id string) (Task, error) {
	i, err := pick(tasks, id)
	if err != nil {
		return Task{}, err
	}
	return tasks[i], nil
}

// Kill stops a listed task with kind user, and returns it once it has ended. Of
// a lost task, it stops what can be proven to be left.
func Kill(ctx context.Context, task Task, now time.Time) (Task, error) {
	f := task.folder()
	known, err := f.load()
	if err != nil {
		return task, err
	}
	final, err := stored{f, known}.kill(ctx, ByUser)
	return f.snapshot(final, now), err
}

// Shutdown kills, with kind shutdown, what a crash left running in the session whose folder is dir.
func Shutdown(ctx context.Context, dir string) error {
	tasks, _ := loadAll(dir) // one that cannot be read has no supervisor that could be reached
	errs := make([]error, len(tasks))
	var killing sync.WaitGroup
	for i, task := range tasks {
		killing.Go(func() {
			// On a full disk the task is still killed. Only its record stays behind, and reads as lost.
			if _, err := task.kill(ctx, ByShutdown); !disk.IsFull(err) {
				errs[i] = err
			}
		})
	}
	killing.Wait()
	return errors.Join(errs...)
}

// kill returns the final record, once the supervisor is done with the folder.
func (s stored) kill(ctx context.Context, kind KillKind) (record, error) {
	link, err := s.connect()
	if err != nil {
		return s.record, err
	}
	link.kill(kind)
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for report := range link.reports(limited) {
		s.report = report
	}
	if limited.Err() != nil {
		return s.record, unanswered(ctx, s.ID)
	}
	final, saved := s.conclude(s.record, s.lastSign())
	if !saved {
		err = s.bury(final)
	}
	return final, err
}

// Sweep deletes the expired tasks of every session under sessions, until ctx
// ends. Its cost grows with the number of sessions, so keep it out of start-up.
func Sweep(ctx context.Context, sessions string, settings config.Tasks, now time.Time) error {
	dirs, err := sessionDirs(sessions)
	errs := []error{err}
	for _, dir := range dirs {
		if ctx.Err() != nil {
			break
		}
		found, _ := folders(dir) // its own session, or a listing, reports that
		for _, f := range found {
			r, err := f.load()
			task := stored{f, r}
			if errors.Is(err, disk.ErrDamaged) || errors.Is(err, fs.ErrNotExist) {
				task.record, err = record{report: pending()}, nil
			}
			if err == nil && task.expired(settings, now) {
				errs = append(errs, os.RemoveAll(string(f)))
			}
		}
	}
	return errors.Join(errs...)
}

// expired reports whether the task ended, or showed its last sign of life
// before it was lost, longer ago than tasks are kept.
func (s stored) expired(settings config.Tasks, now time.Time) bool {
	if s.Finished() {
		return now.Sub(s.Ended) > settings.Keep()
	}
	if now.Sub(s.lastSign()) <= settings.Keep() {
		return false
	}
	link, err := s.connect()
	if link != nil {
		link.Close()
	}
	return link == nil && err == nil && now.Sub(s.lastSign()) > settings.Keep() // it may have ended just now
}
