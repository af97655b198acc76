package gitwatch

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"chi/engine/disk"
	"chi/engine/fspath"
)

const recordFormat = 1

// A record is the stored form of what the user has accepted in a repository.
type record struct {
	Format int `json:"format"`
	// Shared is in the git folder, and Trees has the rest by work tree.
	Shared state            `json:"shared"`
	Trees  map[string]state `json:"trees"`
}

// A ledger is what the sessions in one repository share, and what outlasts a
// crash: the accepted state, and a marker for each session whose programs may
// have changed it. With no marker, a change can only be the user's.
type ledger struct {
	place
	dir, session string

	record record
	read   stamp  // of the record's file
	unmark func() // nil without a marker
}

func (l *ledger) lock() (unlock func(), err error) {
	if unlock, err = disk.LockDir(l.dir); errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(l.markers(), disk.DirMode); err == nil {
			return disk.LockDir(l.dir)
		}
	}
	return unlock, err
}

func (l *ledger) path() string { return filepath.Join(l.dir, "accepted.json") }

func (l *ledger) markers() string { return filepath.Join(l.dir, "open") }

// current reports whether no other session has stored anything since the last load.
func (l *ledger) current() bool { return l.read != stamp{} && stampOf(l.path()) == l.read }

// load returns the accepted state, or nil if there is none for this work tree.
func (l *ledger) load() (state, error) {
	if !l.current() {
		l.record, l.read = record{}, stamp{}
		switch err := disk.ReadRecord(l.path(), recordFormat, &l.record); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, nil
		case err != nil:
			l.record = record{}
			return nil, err
		}
		l.read = stampOf(l.path())
	}
	own, found := l.record.Trees[l.tree]
	if !found { // another work tree's session has noted only what they share
		own, _ = l.split(l.scan(nil).found)
	}
	accepted := state{}
	maps.Copy(accepted, own)
	maps.Copy(accepted, l.record.Shared)
	maps.DeleteFunc(accepted, func(_ string, f *file) bool { return f == nil })
	return accepted, nil
}

func (l *ledger) split(all state) (own, shared state) {
	own, shared = state{}, state{}
	for path, f := range all {
		if fspath.Within(l.gitDir, path) {
			shared[path] = f
		} else {
			own[path] = f
		}
	}
	return own, shared
}

// store must follow load, under the same lock.
func (l *ledger) store(accepted state) error {
	own, shared := l.split(accepted)
	stored, found := l.record.Trees[l.tree]
	if found && maps.EqualFunc(own, stored, (*file).equal) && maps.EqualFunc(shared, l.record.Shared, (*file).equal) {
		return nil
	}
	trees := map[string]state{l.tree: own}
	for tree, files := range l.record.Trees {
		if tree != l.tree && stampOf(tree) != (stamp{}) {
			trees[tree] = files
		}
	}
	next := record{Format: recordFormat, Shared: shared, Trees: trees}
	if err := disk.WriteRecord(l.path(), next); err != nil {
		return err
	}
	l.record, l.read = next, stampOf(l.path())
	return nil
}

// marked reports whether any session has a marker, a dead one included.
func (l *ledger) marked() bool {
	entries, _ := os.ReadDir(l.markers())
	return len(entries) > 0
}

func (l *ledger) mark() (err error) {
	l.unmark, err = disk.Lock(filepath.Join(l.markers(), l.session))
	return err
}

// release lets go of this session's marker. If all is settled, it also removes that and those of dead sessions.
func (l *ledger) release(settled bool) {
	l.unmark()
	if l.unmark = nil; !settled {
		return
	}
	entries, _ := os.ReadDir(l.markers())
	for _, entry := range entries {
		if path := filepath.Join(l.markers(), entry.Name()); entry.Name() == l.session || !disk.IsLocked(path) {
			_ = os.Remove(path) // one that stays only causes a question
		}
	}
}

// keep saves changes before they are put back, and returns the folder that has them.
func (l *ledger) keep(changes []change, now time.Time) (string, error) {
	parent := filepath.Join(l.dir, "refused")
	if err := os.MkdirAll(parent, disk.DirMode); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, now.Format("20060102-150405-"))
	if err != nil {
		return "", err
	}
	errs := []error{os.WriteFile(filepath.Join(dir, "changes.diff"), []byte(l.diff(changes)), disk.FileMode)}
	for _, c := range changes {
		if c.after != nil && c.after.Kind != link && c.after.Kind != opaque {
			copied := filepath.Join(dir, "files", strings.TrimPrefix(c.path, l.tree+"/"))
			errs = append(errs, os.MkdirAll(filepath.Dir(copied), disk.DirMode), os.WriteFile(copied, c.after.Data, disk.FileMode))
		}
	}
	return dir, errors.Join(errs...)
}
