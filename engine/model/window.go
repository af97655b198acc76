package model

import "sync"

// A Window is how many tokens a request to a model may hold. It can become
// known, or change, at any time. It is safe for concurrent use, and nil is a
// window that is unknown.
type Window struct {
	mu     sync.Mutex
	tokens int
}

// NewWindow returns a window of so many tokens; 0 means unknown.
func NewWindow(tokens int) *Window { return &Window{tokens: tokens} }

// Tokens returns the window as it is known now, or 0.
func (w *Window) Tokens() int {
	if w == nil {
		return 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tokens
}

// Set changes the window.
func (w *Window) Set(tokens int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tokens = tokens
}
