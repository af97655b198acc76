// Package store keeps what sessions leave on disk: the append-only log that is
// the truth about a conversation, and the values that bundles store.
package store

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"chi/engine/disk"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model"
)

const (
	logFormat = 1
	logName   = "log.jsonl"
)

// A Header is a log's first line.
type Header struct {
	Format  int       `json:"format"`
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Cwd     string    `json:"cwd"`
	// Project is the key of the project that the session works in.
	Project string `json:"project"`
	Model   string `json:"model"`
}

// An Entry is each later line.
type Entry struct {
	Time time.Time `json:"time"`
	// Message adds to the conversation. Origin and Bundle say who wrote a user message.
	Message *model.Message `json:"message,omitempty"`
	Origin  event.Origin   `json:"origin,omitempty"`
	Bundle  string         `json:"bundle,omitempty"`
	// Usage adds to the session's total.
	Usage *model.Usage `json:"usage,omitempty"`
	// TurnEnd closes a turn.
	TurnEnd event.Status `json:"turn_end,omitempty"`
}

// A Log is one session's log, open for appending. It is safe for concurrent use.
type Log struct {
	// ID names the session, and Dir is its folder.
	ID, Dir string

	mu   sync.Mutex
	file *os.File
	size int64 // of the whole lines
	// anchored is true once the file's name, too, has been synced.
	anchored bool
}

// Create starts a log in a new folder under sessions. It fills in the header's Format and ID.
func Create(sessions string, header Header) (*Log, error) {
	var random [6]byte
	_, _ = rand.Read(random[:]) // never fails
	header.Format, header.ID = logFormat, hex.EncodeToString(random[:])

	log := &Log{ID: header.ID, Dir: filepath.Join(sessions, header.ID)}
	err := os.MkdirAll(log.Dir, disk.DirMode)
	if err == nil {
		log.file, err = os.OpenFile(filepath.Join(log.Dir, logName), os.O_CREATE|os.O_EXCL|os.O_WRONLY|os.O_APPEND, disk.FileMode)
	}
	if err != nil {
		return nil, hint.With(fmt.Errorf("start the session log: %w", err), "make that folder writable, or point XDG_STATE_HOME elsewhere")
	}
	if err := log.write(header); err != nil {
		return nil, errors.Join(err, log.file.Close(), os.RemoveAll(log.Dir))
	}
	return log, nil
}

// Append writes entry through to the system, where it survives a crash of chi.
// A failure leaves the log as it was.
func (l *Log) Append(entry Entry) error { return l.write(entry) }

func (l *Log) write(record any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false) // a call's arguments must read back as the model wrote them
	if err := encoder.Encode(record); err != nil {
		return fmt.Errorf("encode a log entry: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	written, err := l.file.Write(line.Bytes())
	if err != nil {
		_ = l.file.Truncate(l.size) // at worst a torn last line stays
		return hint.With(fmt.Errorf("write the session log: %w", err), "free some disk space; what was logged before is unharmed")
	}
	l.size += int64(written)
	return nil
}

// Sync makes all that was appended survive a power cut.
func (l *Log) Sync() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.file.Sync()
	if err == nil && !l.anchored {
		err = errors.Join(disk.SyncDir(l.Dir), disk.SyncDir(filepath.Dir(l.Dir)))
		l.anchored = err == nil
	}
	if err != nil {
		return fmt.Errorf("sync the session log: %w", err)
	}
	return nil
}

// Close closes the log.
func (l *Log) Close() error { return l.file.Close() }
