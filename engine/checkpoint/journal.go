package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"chi/engine/checkpoint/change"
	"chi/engine/disk"
)

const (
	journalName   = "journal.jsonl"
	journalFormat = 1
)

// An entry is a line of the journal. The first has only Format, and each other has one other field.
type entry struct {
	Format int `json:"format,omitempty"`
	// Turn begins a turn that may change files. The next three fields are about the latest.
	Turn *turn `json:"turn,omitempty"`
	// Held says that the mirror is held, and Watched that some files are about to change.
	Held    *held     `json:"held,omitempty"`
	Watched []watched `json:"watched,omitempty"`
	// Settled says what came of those.
	Settled *settled `json:"settled,omitempty"`
	// Restore comes before an undo, rewind or redo changes anything, and Done after.
	Restore *restore `json:"restore,omitempty"`
	Done    *done    `json:"done,omitempty"`
	// Named are what the user was told is not covered.
	Named []change.Path `json:"named,omitempty"`
}

type turn struct {
	// Number is also that of its pack. Turns and restores are counted together, from 1.
	Number  int       `json:"number"`
	Time    time.Time `json:"time"`
	Message string    `json:"message_id,omitempty"`
	Prompt  string    `json:"prompt"`

	// all is the sum of what was settled.
	all settled
}

type held struct {
	Root change.Path `json:"root"`
	Head string      `json:"head,omitempty"`
}

type watched struct {
	Path   change.Path  `json:"path"`
	Before change.State `json:"before,omitzero"`
	// Early is true if it was watched before the mirror was held, which may then be too late for it.
	Early bool `json:"early,omitempty"`
}

type settled struct {
	Turn    int             `json:"turn"`
	Time    time.Time       `json:"time,omitzero"`
	Changes []change.Change `json:"changes,omitempty"`
	// Unrecorded have changed, and cannot be put back. Others have changed while nothing showed that the turn did it.
	Unrecorded []change.Path `json:"unrecorded,omitempty"`
	Others     []change.Path `json:"others,omitempty"`
	// Head is set if git's HEAD moved.
	Head *moved `json:"head,omitempty"`
	// Late is true if a task made Changes after the turn's end.
	Late bool `json:"late,omitempty"`
	// Failure is why some of the turn is not on record.
	Failure string `json:"failure,omitempty"`
}

// add takes in what was settled later. Time becomes that of the latest change.
func (s *settled) add(later *settled) {
	if len(later.Changes) > 0 {
		s.Time = later.Time
	}
	s.Changes = append(s.Changes, later.Changes...)
	s.Unrecorded, s.Others = append(s.Unrecorded, later.Unrecorded...), append(s.Others, later.Others...)
	s.Late, s.Failure = s.Late || later.Late, cmp.Or(s.Failure, later.Failure)
	if later.Head != nil {
		s.Head = &moved{cmp.Or(s.Head, later.Head).From, later.Head.To}
	}
}

type moved struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type restore struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	Action Action    `json:"action"`
	Prompt string    `json:"prompt"`
	// Turns are those that it takes back or, for a redo, brings back.
	Turns []int `json:"turns,omitempty"`
	change.Plan
	// The conversation is to end before the message Rewind, or to be as it was before the rewind Return.
	Rewind string  `json:"rewind,omitempty"`
	Return *string `json:"return,omitempty"`
	// Within is the prompt of a turn that the rewind ends in the middle of, and whose later changes stay.
	Within string `json:"within,omitempty"`

	done done
}

type done struct {
	Number int           `json:"number"`
	Left   []change.Left `json:"left,omitempty"`
	// Rewound names the conversation's rewind. Stranded is the last prompt that a redo has left behind.
	Rewound  string `json:"rewound,omitempty"`
	Stranded string `json:"stranded,omitempty"`
}

// A journal is the append-only record of one session's checkpoints, and what it comes to.
type journal struct {
	path string
	// size is where the next line goes. A line that a crash tore lies beyond it.
	size    int64
	numbers int

	turns  map[int]*turn
	latest *turn
	// standing holds the turns whose changes are in effect, in the order that they took effect.
	standing []*turn
	held     *held
	watched  []watched

	unfinished *restore
	// finished holds every restore, and redoable those that a redo can take back.
	finished, redoable []*restore
	named              map[change.Path]bool
}

// readJournal returns an empty journal if there is none. It passes over damaged lines, and counts them.
func readJournal(dir string) (j *journal, damaged int, err error) {
	j = &journal{path: filepath.Join(dir, journalName), turns: map[int]*turn{}, named: map[change.Path]bool{}}
	data, err := os.ReadFile(j.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var e entry
		if j.size += int64(len(line)); json.Unmarshal(line, &e) != nil {
			damaged++
			continue
		}
		if e.Format != 0 {
			if err := disk.CheckFormat(j.path, e.Format, journalFormat); err != nil {
				return nil, 0, err
			}
		}
		j.apply(e)
	}
	return j, damaged, nil
}

// append writes e and, only then, takes it in. If files depend on it, it is synced.
func (j *journal) append(e entry) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if line = append(line, '\n'); j.size == 0 {
		line = fmt.Appendf(nil, "{\"format\":%d}\n%s", journalFormat, line)
		if err := os.Mkdir(filepath.Dir(j.path), disk.DirMode); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, disk.FileMode)
	if err != nil {
		return err
	}
	if err = file.Truncate(j.size); err == nil {
		_, err = file.Write(line)
	}
	if err == nil && (e.Watched != nil || e.Restore != nil || e.Settled != nil && e.Settled.Changes != nil) {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	j.size += int64(len(line))
	j.apply(e)
	return nil
}

func (j *journal) apply(e entry) {
	switch {
	case e.Turn != nil:
		j.turns[e.Turn.Number], j.latest, j.numbers = e.Turn, e.Turn, e.Turn.Number
	case e.Held != nil:
		j.held = e.Held
	case e.Watched != nil:
		j.watched = append(j.watched, e.Watched...)
	case e.Settled != nil:
		j.settle(e.Settled)
	case e.Restore != nil:
		j.unfinished, j.numbers = e.Restore, e.Restore.Number
	case e.Done != nil && j.unfinished != nil && j.unfinished.Number == e.Done.Number:
		j.finish(*e.Done)
	}
	for _, path := range e.Named {
		j.named[path] = true
	}
}

func (j *journal) settle(s *settled) {
	j.held, j.watched = nil, nil
	t := j.turns[s.Turn]
	if t == nil { // its line is damaged
		t = &turn{Number: s.Turn}
		j.turns[s.Turn], j.numbers = t, max(j.numbers, s.Turn)
	}
	t.all.add(s)
	if len(s.Changes) > 0 {
		j.unfinished = nil // the files have moved on; a new undo sees what is left to do
		if !slices.Contains(j.standing, t) {
			j.standing = append(j.standing, t)
		}
	}
}

func (j *journal) finish(d done) {
	r := j.unfinished
	r.done, j.unfinished, j.finished = d, nil, append(j.finished, r)
	j.standing = slices.DeleteFunc(j.standing, func(t *turn) bool { return slices.Contains(r.Turns, t.Number) })
	if r.Action != Redo {
		j.redoable = append(j.redoable, r)
		return
	}
	j.redoable = j.redoable[:max(len(j.redoable)-1, 0)]
	for _, number := range r.Turns {
		if t := j.turns[number]; t != nil {
			j.standing = append(j.standing, t)
		}
	}
}

// lastChanged returns the latest standing turn that comes to a change, or nil.
func (j *journal) lastChanged() *turn {
	for _, t := range slices.Backward(j.standing) {
		if change.Any(t.all.Changes) {
			return t
		}
	}
	return nil
}

func changesOf(turns ...*turn) (changes []change.Change) {
	for _, t := range turns {
		changes = append(changes, t.all.Changes...)
	}
	return changes
}
