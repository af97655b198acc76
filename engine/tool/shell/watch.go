package shell

import (
	"strings"
	"sync"
	"time"

	"chi/engine/plain"
	"chi/engine/proc"
)

const (
	watchedBytes = 4 << 10
	watchEvery   = 100 * time.Millisecond
)

// A watcher shows the end of a running command's output, at a cost that a flood does not raise.
type watcher struct {
	mu   sync.Mutex
	show func(string) // nil once it has stopped
	tail *proc.Capture
	due  bool // a showing is on its way
}

func newWatcher(show func(string)) *watcher {
	return &watcher{show: show, tail: proc.NewCapture(watchedBytes, proc.KeepTail)}
}

func (w *watcher) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.show == nil {
		return len(p), nil
	}
	if !w.due {
		w.due = true
		time.AfterFunc(watchEvery, w.flush)
	}
	return w.tail.Write(p)
}

func (w *watcher) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := w.tail.String()
	if _, rest, _ := strings.Cut(text, "\n"); w.tail.Truncated() && rest != "" { // it may begin inside an escape sequence
		text = rest
	}
	if w.due = false; w.show != nil {
		w.show(plain.Clean(text))
	}
}

// stop returns once nothing more will be shown.
func (w *watcher) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.show = nil
}
