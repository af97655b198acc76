package engine

import (
	"context"
	"encoding/json"
	"errors"

	"chi/engine/event"
	"chi/engine/guard"
	"chi/engine/model"
	"chi/engine/plugin"
	"chi/engine/tool"
)

// A Probe drives parts of a turn without a model, for a bundle's tests. It takes
// the paths that a turn takes, and adds nothing to the conversation.
type Probe struct{ session *Session }

// Probe returns the session's probe.
func (s *Session) Probe() Probe { return Probe{s} }

// Divert sends the bundles' faults to report, instead of making notices of them.
// It must come before Start, and report must not call the session.
func (p Probe) Divert(report func(*plugin.Error)) { p.session.plugins.Divert(report) }

// SwapTools replaces chi's own tools by what swap makes of them. It must come before Start.
func (p Probe) SwapTools(swap func([]tool.Tool) []tool.Tool) {
	p.session.builtin = swap(p.session.builtin)
}

// Settle returns once all that the bundles have sent so far has been heard.
func (p Probe) Settle(ctx context.Context) { p.session.plugins.Settle(ctx) }

// Restart loads the running bundles afresh, as /reload does those that are installed.
func (p Probe) Restart(ctx context.Context) {
	s := p.session
	if !s.active.lock(ctx) {
		return
	}
	defer s.active.unlock()
	for _, entry := range s.Bundles() {
		s.reload(ctx, entry)
	}
}

// CallTool checks, guards and runs a call as if the model had made it.
func (p Probe) CallTool(ctx context.Context, name string, args json.RawMessage) event.ToolEnd {
	t := p.session.newTurn(ctx)
	defer t.cancel()
	end, _, _ := t.perform(model.Call{Name: name, Args: args})
	t.emit(end)
	return end
}

// Judge returns the verdict on a call, without asking anybody or running it.
func (p Probe) Judge(ctx context.Context, name string, args json.RawMessage) (guard.Vote, error) {
	t := p.session.newTurn(ctx)
	defer t.cancel()
	called, err := t.find(name)
	if err == nil {
		args, err = checkArgs(called, model.Call{Name: name, Args: args})
	}
	if err != nil {
		return guard.Vote{}, err
	}
	_, votes, err := t.objections(called, args)
	if denied, ok := errors.AsType[*denial](err); ok {
		return guard.Vote{Verdict: guard.Deny, Reason: denied.reason}, nil
	}
	return guard.Decide(votes), err
}

// Fire runs an event's handlers on payload, and returns what they asked for and how they failed.
func (p Probe) Fire(ctx context.Context, name string, payload any) ([]plugin.Effect, error) {
	var all []plugin.Effect
	var failures []error
	for handler := range p.session.plugins.Handlers(ctx, name) {
		effects, err := handler.Try(ctx, payload)
		all, failures = append(all, effects...), append(failures, err)
	}
	return all, errors.Join(failures...)
}
