package engine

import (
	"sync"

	"golang.org/x/time/rate"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/plugin"
)

// What one bundle may put before the user: a burst, then a trickle.
const (
	displayBurst     = 100
	displayPerSecond = 5
	maxNoticeBytes   = 4 << 10
)

// stream puts events in one order, and holds back floods from bundles.
type stream struct {
	mu      sync.Mutex
	budgets map[string]*budget
}

type budget struct {
	*rate.Limiter
	warned bool
}

func (s *Session) emit(e event.Event) {
	s.stream.mu.Lock()
	defer s.stream.mu.Unlock()
	s.publish(e)
}

// publish needs the stream's mutex held.
func (s *Session) publish(e event.Event) {
	if s.options.Observe != nil {
		s.options.Observe(e)
	}
	s.server.Publish(e)
}

// mayShow reports whether the bundle may show one more thing. The first refusal says so.
func (s *Session) mayShow(bundle string) bool {
	s.stream.mu.Lock()
	defer s.stream.mu.Unlock()
	b := s.stream.budgets[bundle]
	if b == nil {
		if s.stream.budgets == nil {
			s.stream.budgets = map[string]*budget{}
		}
		b = &budget{Limiter: rate.NewLimiter(displayPerSecond, displayBurst)}
		s.stream.budgets[bundle] = b
	}
	if b.Allow() {
		return true
	}
	if !b.warned {
		b.warned = true
		s.publish(event.Notice{Bundle: bundle, Level: event.Warn, Text: "it sends too many notices, cards or questions; the excess is dropped"})
	}
	return false
}

// Show puts a notice, card or activity from a bundle before the user, unless the bundle floods.
func (s *Session) Show(bundle string, e event.Event) {
	if s.mayShow(bundle) {
		s.emit(e)
	}
}

// Notice returns text as a notice: cleaned, and cut to a length worth reading.
func Notice(bundle string, level event.Level, text string) event.Notice {
	return event.Notice{Bundle: bundle, Level: level, Text: plain.Clean(plain.Clip(text, maxNoticeBytes))}
}

func (s *Session) warn(text string) { s.emit(Notice("", event.Warn, text)) }

// report tells the user of a bundle's fault. Only what scripts throw can flood.
func (s *Session) report(fault *plugin.Error) {
	if fault.Thrown() && !s.mayShow(fault.Bundle) {
		return
	}
	text := fault.Detail()
	s.lastFaults.Store(fault.Bundle, text)
	if remedy := hint.Of(fault); remedy != "" {
		text += "\nhint: " + remedy
	}
	s.Log("plugins").Error("bundle failed", "bundle", fault.Bundle, "error", text)
	s.emit(Notice(fault.Bundle, event.Error, text))
}
