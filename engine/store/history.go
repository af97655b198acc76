package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"chi/engine/disk"
	"chi/engine/event"
	"chi/engine/model"
)

// A History is a log as it was read.
type History struct {
	Header
	Entries []Entry
	// Warnings name the lines that were damaged, and skipped.
	Warnings []string

	dir string
	// size is where the usable lines end, and mending what must follow them before another entry.
	size    int64
	mending []byte
}

// Read reads a session's log, which may be live. It changes nothing.
func Read(sessions, id string) (*History, error) {
	history := &History{dir: filepath.Join(sessions, id)}
	path := filepath.Join(history.dir, logName)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := history.parse(path, data); err != nil {
		return nil, err
	}
	history.ID = id // the folder's name counts, should it have been copied
	return history, nil
}

func (h *History) parse(path string, data []byte) error {
	whole := bytes.LastIndexByte(data, '\n') + 1
	if json.Valid(data[whole:]) { // only the newline is missing
		whole, h.mending = len(data), []byte("\n")
	}
	h.size = int64(whole)
	lines := slices.AppendSeq(make([][]byte, 0, bytes.Count(data, []byte("\n"))+1), bytes.Lines(data[:whole]))
	if len(lines) == 0 { // it was killed as it began
		h.Format = logFormat
		h.mending, _ = encodeLine(h.Header)
		return nil
	}

	var damaged []int
	first := bytes.TrimPrefix(lines[0], []byte("\uFEFF"))
	if err := json.Unmarshal(first, &h.Header); h.Format > logFormat {
		return disk.CheckFormat(path, h.Format, logFormat)
	} else if err != nil || h.Format < 1 {
		damaged = append(damaged, 1)
	}
	entries, failed := decodeEntries(lines[1:])
	h.Entries = entries[:0]
	offset := int64(0)
	for i, entry := range entries {
		if offset += int64(len(lines[i])); failed[i] {
			damaged = append(damaged, i+2)
		} else {
			entry.migrate(offset)
			h.Entries = append(h.Entries, entry)
		}
	}
	const maxNamed = 5
	for _, number := range damaged[:min(len(damaged), maxNamed)] {
		h.Warnings = append(h.Warnings, fmt.Sprintf("%s:%d: the line is damaged and was skipped; it stays in the file", path, number))
	}
	if more := len(damaged) - maxNamed; more > 0 {
		h.Warnings = append(h.Warnings, fmt.Sprintf("%s: %d more damaged lines were skipped", path, more))
	}
	return nil
}

// decodeEntries shares a long log among the cores.
func decodeEntries(lines [][]byte) (entries []Entry, failed []bool) {
	entries, failed = make([]Entry, len(lines)), make([]bool, len(lines))
	share := max(len(lines)/runtime.GOMAXPROCS(0)+1, 256)
	var decoding sync.WaitGroup
	for start := 0; start < len(lines); start += share {
		decoding.Go(func() {
			for i := start; i < min(start+share, len(lines)); i++ {
				failed[i] = !entries[i].decode(lines[i])
			}
		})
	}
	decoding.Wait()
	return entries, failed
}

// decode reports whether line is an entry. A blank line is an empty one.
func (e *Entry) decode(line []byte) bool {
	return len(bytes.TrimSpace(line)) == 0 || json.Unmarshal(line, e) == nil && e.sound()
}

// sound reports whether an entry that is valid JSON also makes sense.
func (e *Entry) sound() bool {
	if e.Queued != nil && e.Queued.ID == "" { // nothing could ever take it
		return false
	}
	if e.Message == nil {
		return e.Compaction == nil
	}
	role := e.Message.Role
	for _, call := range e.Message.Calls {
		if role != model.Assistant || call.ID == "" || call.Name == "" || !bytes.HasPrefix(call.Args, []byte("{")) {
			return false
		}
	}
	if e.Compaction != nil {
		return role == model.User && e.Compaction.Kept >= 0
	}
	return role == model.User || role == model.Assistant || role == model.Tool
}

// Settings returns the latest settings.
func (h *History) Settings() Settings {
	for _, entry := range slices.Backward(h.Entries) {
		if entry.Settings != nil {
			return *entry.Settings
		}
	}
	return Settings{}
}

// Title returns the session's title, or "".
func (h *History) Title() string {
	for _, entry := range h.Entries {
		if entry.Title != "" {
			return entry.Title
		}
	}
	return ""
}

// Usage returns all that the session has consumed.
func (h *History) Usage() (total model.Usage) {
	for _, entry := range h.Entries {
		if entry.Usage != nil {
			total = total.Plus(*entry.Usage)
		}
	}
	return total
}

// Waiting returns the inputs that were accepted and not yet taken, oldest first.
func (h *History) Waiting() []Input {
	var waiting []Input
	for _, entry := range h.Entries {
		if entry.Queued != nil {
			waiting = append(waiting, *entry.Queued)
		}
		if entry.Took != "" {
			waiting = slices.DeleteFunc(waiting, func(input Input) bool { return input.ID == entry.Took })
		}
	}
	return waiting
}

// Outcomes says how each input that was taken has ended, by its ID. One whose
// turn the log does not close, and a command, whose end is not logged, count as interrupted.
func (h *History) Outcomes() map[string]event.Result {
	outcomes := map[string]event.Result{}
	var inTurn []string
	answer := ""
	for _, entry := range h.Entries {
		if entry.Took != "" {
			outcomes[entry.Took] = event.Ended(event.Interrupted, errors.New("the session ended before it had answered"))
		}
		switch {
		case entry.Opened:
			inTurn, answer = nil, ""
		case entry.TurnEnd != "":
			result := event.Result{Status: entry.TurnEnd, Answer: answer}
			if result.Status != event.OK {
				result.Failure = event.FailureOf(fmt.Errorf("the turn ended with the status %s", result.Status))
			}
			for _, id := range inTurn {
				outcomes[id] = result
			}
			inTurn, answer = nil, ""
		case entry.Message == nil:
		case entry.Took != "":
			inTurn = append(inTurn, entry.Took)
		case entry.Message.Role == model.Assistant:
			answer = entry.Message.Text
		}
	}
	return outcomes
}
