package task

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/proc"
)

// format is the version of a record, and of what a supervisor sends and takes.
// A supervisor outlives an upgrade of chi, so the two must keep agreeing.
const format = 1

// The files of a task. Their names are fixed: a record holds no path to them.
const (
	tasksName  = "tasks"
	recordName = "task.json"
	outputName = "output.log"
	socketName = "socket"
	seenName   = "seen" // exists once a session has announced the task's end
)

// A report is what a supervisor says of its task.
type report struct {
	Format int `json:"format"`
	State
	Leader proc.Identity `json:"leader,omitzero"`
}

func pending() report { return report{Format: format, State: State{Outcome: Outcome{Status: Pending}}} }

// A record is the stored form of a task. Chi writes the first, before the
// command can start; after that only the supervisor does, for as long as it lives.
type record struct {
	report
	Definition
}

// A folder is the path of one task's files: SESSION/tasks/ID.
type folder string

func (t Task) folder() folder { return folder(filepath.Dir(t.OutputFile)) }

func (f folder) file(name string) string { return filepath.Join(string(f), name) }

func (f folder) id() string { return filepath.Base(string(f)) }

// save does not bring back a folder that was deleted, perhaps with its whole session.
func (f folder) save(r record) error {
	if _, err := os.Lstat(string(f)); err != nil {
		return err
	}
	return disk.WriteRecord(f.file(recordName), r)
}

func (f folder) snapshot(r record, now time.Time) Task {
	return Task{r.Definition, r.State, elapsed(r.Started, r.Ended, now).Milliseconds(), f.file(outputName)}
}

// folders lists the task folders of the session in dir, without looking into them.
func folders(dir string) ([]folder, error) {
	root := filepath.Join(dir, tasksName)
	if err := refuseLink(root); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(root)
	var found []folder
	for _, entry := range entries {
		if !entry.Type().IsRegular() { // such as .DS_Store
			found = append(found, folder(filepath.Join(root, entry.Name())))
		}
	}
	return found, err
}

func refuseLink(path string) error {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return hint.With(fmt.Errorf("%s is a link, which may lead outside the session's folder, so it was not read", path), "delete the link")
	}
	return err
}

// contained makes sure that nothing of the task lies outside its session's folder.
func (f folder) contained() error {
	for _, name := range []string{".", recordName, outputName, socketName, seenName} {
		if err := refuseLink(f.file(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// load reads the record. The error is fs.ErrNotExist for a task that is only
// half made or half removed.
func (f folder) load() (r record, err error) {
	if err := f.contained(); err != nil {
		return r, err
	}
	path := f.file(recordName)
	switch err = disk.ReadRecord(path, format, &r); {
	case err != nil:
	case r.ID != f.id():
		err = fmt.Errorf("%s is %w: it names another task, %q", path, disk.ErrDamaged, plain.Clip(r.ID, 100))
	case !slices.Contains([]Status{Pending, Running, Completed, Failed, Killed}, r.Status) || r.Finished() == r.Ended.IsZero():
		err = fmt.Errorf("%s is %w: its status makes no sense", path, disk.ErrDamaged)
	}
	return r, err
}

func (f folder) damaged() bool {
	_, err := f.load()
	return errors.Is(err, disk.ErrDamaged)
}

// restore loads a damaged record again, once its supervisor, if there still is
// one, has written it afresh. The error reports the damage either way.
func (f folder) restore(damage error) (_ record, ok bool, _ error) {
	if link, _ := f.connect(); link != nil {
		_, _ = link.first()
	}
	r, err := f.load()
	if err != nil {
		return r, false, hint.With(damage, "the task is left out; any output is still in %s", f.file(outputName))
	}
	return r, true, fmt.Errorf("%w; the task's supervisor has written it again", damage)
}

// A stored task is a record with its place.
type stored struct {
	folder
	record
}

// loadAll returns the tasks of the session in dir, oldest first, and an error
// for each that could not be read as it was.
func loadAll(dir string) (tasks []stored, problems []error) {
	found, err := folders(dir)
	if err != nil {
		problems = append(problems, err)
	}
	for _, f := range found {
		r, err := f.load()
		ok := err == nil
		if errors.Is(err, disk.ErrDamaged) {
			r, ok, err = f.restore(err)
		}
		if ok {
			tasks = append(tasks, stored{f, r})
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
	}
	slices.SortFunc(tasks, func(a, b stored) int { return cmp.Or(a.Created.Compare(b.Created), strings.Compare(a.ID, b.ID)) })
	return tasks, problems
}

// lastSign returns when anything of the task last changed.
func (f folder) lastSign() (last time.Time) {
	for _, name := range []string{".", outputName} {
		if info, err := os.Lstat(f.file(name)); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

// conclude returns the final record of a task whose supervisor is gone. known
// is the latest that was heard of it, and lostAt the end to give it if it is lost.
func (f folder) conclude(known record, lostAt time.Time) (_ record, saved bool) {
	if latest, err := f.load(); err == nil && latest.Finished() {
		return latest, true
	} else if err == nil && known.Status == Pending {
		known = latest
	}
	if !known.Finished() {
		known.Status, known.FailureKind, known.Ended = Failed, Lost, lostAt
	}
	return known, false
}
