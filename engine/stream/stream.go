// Package stream puts a session's events in one order, and holds back floods from bundles.
package stream

import (
	"sync"

	"golang.org/x/time/rate"

	"chi/engine/event"
)

// What one bundle may put before the user: a burst, then a trickle.
const (
	displayBurst     = 100
	displayPerSecond = 5
)

// A Stream is one session's events. It is safe for concurrent use.
type Stream struct {
	deliver func(event.Event)

	mu      sync.Mutex
	budgets map[string]*budget
	// pinned says whose version of each widget is shown.
	pinned map[widgetKey]*Widgets
}

type budget struct {
	*rate.Limiter
	warned bool
}

// New returns a Stream that passes each event to deliver, one at a time. deliver must not call the session.
func New(deliver func(event.Event)) *Stream {
	return &Stream{deliver: deliver, budgets: map[string]*budget{}, pinned: map[widgetKey]*Widgets{}}
}

// Emit returns once e has been delivered.
func (s *Stream) Emit(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliver(e)
}

// Warn emits err as a warning of chi's own.
func (s *Stream) Warn(err error) { s.Emit(event.NoticeOf("", event.Warn, err)) }

// Show emits a bundle's notice, card, draft or activity, unless the bundle floods.
func (s *Stream) Show(bundle string, e event.Event) {
	// The console has the log's allowance, so that debugging never crowds out a card or a question.
	if _, isConsole := e.(event.Console); isConsole || s.MayShow(bundle) {
		s.Emit(e)
	}
}

// MayShow reports whether the bundle may show one more thing, and counts it. The first refusal says so.
func (s *Stream) MayShow(bundle string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.budgets[bundle]
	if b == nil {
		b = &budget{Limiter: rate.NewLimiter(displayPerSecond, displayBurst)}
		s.budgets[bundle] = b
	}
	if b.Allow() {
		return true
	}
	if !b.warned {
		b.warned = true
		s.deliver(event.NewNotice(bundle, event.Warn, "it sends too many notices, cards or questions; the excess is dropped"))
	}
	return false
}
