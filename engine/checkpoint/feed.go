package checkpoint

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"chi/engine/news"
	"chi/engine/plain"
)

const markPrefix = "undo:"

// told holds the marks of the restores that the model knows of. It has a lock of its
// own, since the conversation reports them during a rewind too.
type told struct {
	mu    sync.Mutex
	marks map[string]bool
}

func (t *told) has(mark string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.marks[mark]
}

// Told implements news.Feed.
func (r *Recorder) Told(marks []string) {
	r.told.mu.Lock()
	defer r.told.mu.Unlock()
	for _, mark := range marks {
		if strings.HasPrefix(mark, markPrefix) {
			r.told.marks[mark] = true
		}
	}
}

// Retold implements news.Feed. The files stay as they are, so what a rewind made the model forget is told again.
func (r *Recorder) Retold(told, _ []string) {
	r.told.mu.Lock()
	clear(r.told.marks)
	r.told.mu.Unlock()
	r.Told(told)
}

// Standing implements news.Feed.
func (r *Recorder) Standing() string { return "" }

// Pending implements news.Feed. It tells of the files that were put back while the conversation stayed.
func (r *Recorder) Pending() (note news.Note) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fail(r.load()) {
		return note
	}
	var lines []string
	for _, done := range r.journal.finished {
		mark := markPrefix + strconv.Itoa(done.Number)
		if done.movesConversation() && len(done.Left)+len(done.done.Left) == 0 || r.told.has(mark) {
			continue
		}
		did := map[Action]string{
			Undo: "undid what the turn %q did to files", Rewind: "put the files back as they were before the turn %q",
			Redo: "took back the undo or rewind of %q, so those changes are in place again",
		}[done.Action]
		report := r.report(done)
		files := report.fileLines()
		lines = append(lines, "The user "+fmt.Sprintf(did, done.Prompt)+":")
		lines, note.Marks = append(append(lines, files[:min(len(files), 3*maxListed)]...), report.Notes...), append(note.Marks, mark)
	}
	if len(lines) > 0 {
		note.Text = plain.Frame("undo", strings.Join(lines, "\n"),
			"note", "read these files again before you rely on them; make no change again unless you are asked to")
	}
	return note
}
