package engine

import (
	"context"
	"encoding/json"
	"errors"

	"chi/engine/active"
	"chi/engine/command"
	"chi/engine/event"
	"chi/engine/guard"
	"chi/engine/hook"
	"chi/engine/model"
	"chi/engine/plugin"
	"chi/engine/scope"
	"chi/engine/source"
	"chi/engine/store"
	"chi/engine/toolcall"
)

// A Probe drives parts of a turn without a model, for a bundle's tests. It takes
// the paths that a turn takes, and adds nothing to the conversation.
type Probe struct {
	// Bundles are the session's, and Fetcher is how it refreshes sources.
	Bundles *active.Bundles
	Fetcher source.Fetcher

	// Commands are the session's.
	Commands command.Table
	calls    *toolcall.Caller
}

// Probe returns the session's probe.
func (s *Session) Probe() Probe { return Probe{s.bundles, s.fetcher(), s.commands, s.runner.calls} }

// Divert sends the bundles' faults to report, instead of making notices of them.
// It must come before Start, and report must not call the session.
func (p Probe) Divert(report func(*plugin.Error)) { p.Bundles.Plugins().Divert(report) }

// Settle returns once all that the bundles have sent so far has been heard.
func (p Probe) Settle(ctx context.Context) { p.Bundles.Plugins().Settle(ctx) }

// CallTool checks, guards and runs a call as if the model had made it.
func (p Probe) CallTool(ctx context.Context, name string, args json.RawMessage) event.ToolEnd {
	turn, end := scope.NewTurn(ctx)
	defer end()
	outcome := p.calls.Prepare(turn, model.Call{ID: store.NewID(), Name: name, Args: args}).Run()
	p.calls.Stream.Emit(outcome.End)
	return outcome.End
}

// Judge returns the verdict on a call, without asking anybody or running it.
func (p Probe) Judge(ctx context.Context, name string, args json.RawMessage) (guard.Vote, error) {
	turn, end := scope.NewTurn(ctx)
	defer end()
	return p.calls.Judge(turn, model.Call{ID: store.NewID(), Name: name, Args: args})
}

// Fire runs the handlers of e, and returns what they asked for and how they failed.
func (p Probe) Fire(ctx context.Context, e hook.Event) ([]hook.Effect, error) {
	var all []hook.Effect
	var failures []error
	for handler := range p.Bundles.Plugins().Handlers(ctx, e) {
		effects, err := handler.Try(ctx, e)
		all, failures = append(all, effects...), append(failures, err)
	}
	return all, errors.Join(failures...)
}
