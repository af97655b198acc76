package host

import (
	"cmp"
	"slices"

	"github.com/dop251/goja"

	"chi/engine/script/wire"
)

// A registration is what chi is told, and the script's functions behind it.
type registration struct {
	wire.Registration
	this, run, targets, summary, complete goja.Value
}

// A registry holds what the bundle has registered, by rising ID.
type registry struct {
	held   []*registration
	lastID uint32
	// events are those that chi.on accepts.
	events []wire.Event
	// committed is true once the load has taken effect. Until then chi is told nothing.
	committed, changed bool
}

// find returns nil for what was removed.
func (r *registry) find(id uint32) *registration {
	index, found := slices.BinarySearchFunc(r.held, id, func(held *registration, id uint32) int { return cmp.Compare(held.ID, id) })
	if !found {
		return nil
	}
	return r.held[index]
}

// add registers entry, and returns the function that removes it.
func (l *loop) add(entry *registration) goja.Value {
	r := &l.registry
	l.need(len(r.held) < wire.MaxRegistrations, "chi.%s: a bundle may register %d things at most", entry.Kind, wire.MaxRegistrations)
	for _, held := range r.held {
		if entry.Kind != wire.KindHandler && held.Kind == entry.Kind && held.Name == entry.Name {
			panic(l.vm.NewTypeError("chi.%s: %q is already registered at %s", entry.Kind, entry.Name, held.Site))
		}
	}
	r.lastID++
	entry.ID, entry.Site = r.lastID, cmp.Or(l.site(), entry.Site)
	r.held = append(r.held, entry)
	l.noteChange()
	return l.function("remove", func(goja.FunctionCall) goja.Value {
		if index := slices.Index(r.held, entry); index >= 0 {
			r.held = slices.Delete(r.held, index, index+1)
			l.noteChange()
		}
		return goja.Undefined()
	})
}

// noteChange publishes when the running script yields, so that many changes make one message.
func (l *loop) noteChange() {
	if l.registry.committed && !l.registry.changed {
		l.invoke(l.runtime, "wait", goja.Undefined(), l.function("", func(goja.FunctionCall) goja.Value {
			l.publish()
			return goja.Undefined()
		}))
	}
	l.registry.changed = true
}

// publish tells chi the whole list, if it has changed.
func (l *loop) publish() {
	r := &l.registry
	if !r.committed || !r.changed {
		return
	}
	r.changed = false
	listed := make([]wire.Registration, len(r.held))
	for i, held := range r.held {
		listed[i] = held.Registration
	}
	l.throwIf(l.link.send(wire.Message{Kind: wire.Registry, Body: l.encode(listed)}))
}

func (r *registry) event(name string) wire.Event {
	return r.events[slices.IndexFunc(r.events, func(event wire.Event) bool { return event.Name == name })]
}

func (r *registry) eventNames() []string {
	var names []string
	for _, event := range r.events {
		names = append(names, event.Name)
	}
	return names
}
