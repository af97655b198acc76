package gitwatch

import (
	"slices"
	"strings"
	"sync"

	"chi/engine/news"
	"chi/engine/store"
)

// notes are what the model has yet to hear of changes that were put back between its calls.
type notes struct {
	mu      sync.Mutex
	waiting []note
}

type note struct{ mark, text string }

func (n *notes) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if text != "" {
		n.waiting = append(n.waiting, note{"git:" + store.NewID(), text})
	}
}

// News returns the feed that tells the model.
func (w *Watch) News() news.Feed { return &w.notes }

// Pending implements news.Feed.
func (n *notes) Pending() (pending news.Note) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var lines []string
	for _, note := range n.waiting {
		lines, pending.Marks = append(lines, "["+note.text+"]"), append(pending.Marks, note.mark)
	}
	pending.Text = strings.Join(lines, "\n")
	return pending
}

// Told implements news.Feed.
func (n *notes) Told(marks []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.waiting = slices.DeleteFunc(n.waiting, func(old note) bool { return slices.Contains(marks, old.mark) })
}

// Retold implements news.Feed. A note that was rewound is about a call that is gone too.
func (n *notes) Retold(told, _ []string) { n.Told(told) }

// Standing implements news.Feed.
func (n *notes) Standing() string { return "" }
