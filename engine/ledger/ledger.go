// Package ledger adds up what a session and its forks have spent, so that one cap can hold them all.
//
// They run in different processes, so they share a file, to which each appends its own total
// whenever that changes. The first fork makes it. Each has a hard link to it in its own
// folder, so it lasts until the last of them is deleted.
package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"

	"chi/engine/disk"
	"chi/engine/model"
	"chi/engine/plain"
)

const (
	fileName = "ledger.jsonl"
	format   = 1
)

// A line gives all that one session has spent. It takes the place of that session's earlier lines.
type line struct {
	Format  int         `json:"format"`
	Session string      `json:"session"`
	Usage   model.Usage `json:"usage"`
}

// A Ledger is one session's view of the file. It is safe for concurrent use.
type Ledger struct {
	path, session string
	own           func() model.Usage

	mu sync.Mutex
	// shared is false until the session has a fork, or is one. Until then the disk is left alone.
	shared  bool
	root    string
	written model.Usage
	others  map[string]model.Usage
	// offset is how much of the file has been read.
	offset int64
}

// Open returns the ledger of the session that has the folder dir. own returns what that session has spent.
func Open(dir, session string, own func() model.Usage) *Ledger {
	l := &Ledger{path: filepath.Join(dir, fileName), session: session, own: own, others: map[string]model.Usage{}}
	_, err := os.Stat(l.path)
	l.shared = err == nil
	_, _ = l.Update() // the next one reports what is wrong
	return l
}

// Root returns the session from which the others were forked. Without forks, that is this one.
func (l *Ledger) Root() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.root, l.session)
}

// Total returns what the session has spent, and what the others had at the last Update.
func (l *Ledger) Total() model.Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	total := l.own()
	for _, usage := range l.others {
		total = total.Plus(usage)
	}
	return total
}

// Share adds the new fork that has the folder dir.
func (l *Ledger) Share(dir string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.shared = true
	theirs := filepath.Join(dir, fileName)
	switch err := l.update(); {
	case errors.Is(err, fs.ErrNotExist): // the session's folder was removed, and a fork is the way to save it
		l.path, l.offset, l.written = theirs, 0, model.Usage{}
		return l.update()
	case err != nil:
		return err
	}
	return os.Link(l.path, theirs)
}

// Update writes down what the session has spent, and reads what the others have. It reports whether there are any others.
func (l *Ledger) Update() (shared bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.shared {
		return false, nil
	}
	return true, l.update()
}

func (l *Ledger) update() error {
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, disk.FileMode)
	if err == nil {
		defer file.Close()
		if err = l.read(file); err == nil {
			err = l.write(file)
		}
	}
	if err != nil {
		return fmt.Errorf("count what the session and its forks have spent: %w", err)
	}
	return nil
}

// read skips a line that a crash or a full disk has torn. That session's next makes up for it.
func (l *Ledger) read(file *os.File) error {
	data, err := io.ReadAll(io.NewSectionReader(file, l.offset, math.MaxInt64-l.offset))
	data = data[:bytes.LastIndexByte(data, '\n')+1] // the rest may be on its way
	for text := range bytes.Lines(data) {
		var read line
		if json.Unmarshal(text, &read) == nil {
			if err := disk.CheckFormat(l.path, read.Format, format); err != nil {
				return err
			}
			if l.root = cmp.Or(l.root, read.Session); read.Session != l.session {
				l.others[read.Session] = read.Usage
			}
		}
		l.offset += int64(len(text))
	}
	return err
}

// write appends the session's total if that has changed, or if the file is new: its first line names the root.
func (l *Ledger) write(file *os.File) error {
	usage := l.own()
	if usage == l.written && l.root != "" {
		return nil
	}
	text, err := plain.JSONLine(line{format, l.session, usage})
	if err == nil {
		_, err = file.Write(append([]byte("\n"), text...)) // which ends a torn line
	}
	if err == nil {
		l.written, l.root = usage, cmp.Or(l.root, l.session)
	}
	return err
}
