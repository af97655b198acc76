package plugin

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"chi/engine/guard"
	"chi/engine/script"
	"chi/engine/script/wire"
)

// The events that handlers can be registered for.
const (
	SessionStart       = "session_start"
	SessionEnd         = "session_end"
	BeforeTurn         = "before_turn"
	AfterTurn          = "after_turn"
	BeforeGeneration   = "before_generation"
	AfterGeneration    = "after_generation"
	GenerationProgress = "generation_progress"
	BeforeToolCall     = "before_tool_call"
	TaskFinished       = "task_finished"
	AfterToolCall      = "after_tool_call"
)

// An Effect is a handler's call of one of its event's functions. The script
// reports it, so the caller decides which effects count for which event.
type Effect struct {
	// Action is deny, ask, append, replace or continue.
	Action string        `json:"action"`
	Text   string        `json:"text"`
	Scopes []guard.Scope `json:"scopes"`
}

// A Handler is one function that waits for an event.
type Handler struct {
	set      *Set
	member   *member
	instance *instance
	registration
	// unavailable is why the bundle could not be started afresh.
	unavailable error
}

// Bundle names the handler's owner.
func (h Handler) Bundle() string { return h.member.name }

// MayReplace reports whether the owner has the results permission.
func (h Handler) MayReplace() bool { return h.instance.bundle.Granted.Results }

// Try runs the handler with payload as its event. The error is an *Error, or ctx's.
func (h Handler) Try(ctx context.Context, payload any) ([]Effect, error) {
	if h.unavailable != nil {
		return nil, attribute(h.Bundle(), h.unavailable)
	}
	var effects []Effect
	err := h.set.call(ctx, h.member, h.instance, h.call(payload), &effects)
	if err != nil {
		h.report(err)
		return nil, err
	}
	return effects, nil
}

// Run is Try for an event whose failing handlers are only reported.
func (h Handler) Run(ctx context.Context, payload any) []Effect {
	effects, _ := h.Try(ctx, payload)
	return effects
}

// report passes on what the script threw; the end of a VM has been reported as such.
func (h Handler) report(err error) {
	if fault := (&Error{h.Bundle(), err}); fault.Thrown() {
		h.set.options.Report(fault)
	}
}

func (h Handler) call(payload any) script.Call {
	return script.Call{
		Method: wire.CallEvent, Target: h.ID, Input: payload, What: handlerLabel(h.Name), Site: h.Site,
		Timeout: cmp.Or(h.Timeout, h.set.options.Launcher.Limits.Hook).Duration(),
	}
}

func handlerLabel(event string) string { return "the " + event + " handler" }

// Handlers yields an event's handlers by priority, then in load order. It first
// restarts those of their bundles that have ended.
func (s *Set) Handlers(ctx context.Context, event string) iter.Seq[Handler] {
	return func(yield func(Handler) bool) {
		var handlers []Handler
		for _, m := range s.listening(event) {
			err := s.revive(ctx, m)
			in, registered := s.lease(m)
			defer in.leases.Done()
			for _, handler := range s.handlersIn(m, in, registered, event) {
				handler.unavailable = err
				handlers = append(handlers, handler)
			}
		}
		slices.Values(byPriority(handlers))(yield)
	}
}

// Fire runs an event's handlers in turn.
func (s *Set) Fire(ctx context.Context, event string, payload any) {
	for handler := range s.Handlers(ctx, event) {
		handler.Run(ctx, payload)
	}
}

// fireAt runs one instance's handlers for session_start or session_end.
func (s *Set) fireAt(ctx context.Context, m *member, in *instance, event string) {
	s.mu.Lock()
	handlers := s.handlersIn(m, in, in.offered, event)
	s.mu.Unlock()
	for _, handler := range byPriority(handlers) {
		handler.Run(ctx, map[string]string{"reason": "reload"})
	}
}

// Broadcast sends an event without waiting. It passes over a bundle that has
// ended, or is busy with the last one.
func (s *Set) Broadcast(event string, payload any) {
	var handlers []Handler
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		if in := m.current; in != nil && in.broadcast == 0 && in.vm != nil && in.vm.Err() == nil && !s.closed {
			handlers = append(handlers, s.handlersIn(m, in, in.registered, event)...)
		}
	}
	for _, handler := range byPriority(handlers) {
		call := handler.call(payload)
		call.Unattended = true
		handler.instance.broadcast++
		pending := handler.instance.vm.Begin(call)
		s.watchers.Go(func() {
			handler.report(pending.Wait(context.Background(), nil))
			s.mu.Lock()
			defer s.mu.Unlock()
			handler.instance.broadcast--
		})
	}
}

func (s *Set) listening(event string) []*member {
	var members []*member
	s.each(wire.KindHandler, func(m *member, r registration) {
		if r.Name == event {
			members = append(members, m)
		}
	})
	return slices.Compact(members)
}

func (s *Set) handlersIn(m *member, in *instance, registered []registration, event string) []Handler {
	var handlers []Handler
	for _, r := range registered {
		if r.claim() == (claim{wire.KindHandler, event}) {
			handlers = append(handlers, Handler{set: s, member: m, instance: in, registration: r})
		}
	}
	return handlers
}

func byPriority(handlers []Handler) []Handler {
	slices.SortStableFunc(handlers, func(a, b Handler) int { return cmp.Compare(a.Priority, b.Priority) })
	return handlers
}
