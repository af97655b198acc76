package shell

import (
	"strings"
	"sync"
	"time"

	"chi/engine/plain"
)

const (
	watchedBytes = 4 << 10
	watchEvery   = 100 * time.Millisecond
)

// A watcher shows the end of a running command's output, at a cost that a flood does not raise.
type watcher struct {
	mu   sync.Mutex
	show func(string) // nil once it has stopped
	tail []byte
	cut  bool // tail has lost its start
	due  bool // a showing is on its way
}

func (w *watcher) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.show == nil {
		return len(p), nil
	}
	w.tail = append(w.tail, p...)
	if excess := len(w.tail) - watchedBytes; excess > 0 {
		w.tail, w.cut = append(w.tail[:0], w.tail[excess:]...), true
	}
	if !w.due {
		w.due = true
		time.AfterFunc(watchEvery, w.flush)
	}
	return len(p), nil
}

func (w *watcher) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := string(w.tail)
	if _, rest, _ := strings.Cut(text, "\n"); w.cut && rest != "" { // it may begin inside an escape sequence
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
