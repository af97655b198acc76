package script

import (
	"cmp"
	"context"

	"chi/engine/config"
	"chi/engine/script/wire"
)

// A Plan says what to do with a program's entry modules.
type Plan struct {
	// Plugin is the module whose default export gets the chi object, or "".
	Plugin string `json:"plugin"`
	Hooks  []Hook `json:"hooks"`
	// Provider is a module whose default export is a context provider, or "". It becomes the only registration.
	Provider string `json:"provider"`
	// Events are the names that chi.on accepts.
	Events []string `json:"events"`
}

// A Hook is a module whose default export handles an event.
type Hook struct {
	File     string `json:"file"`
	Event    string `json:"event"`
	Priority *int   `json:"priority,omitempty"`
	Timeout  int    `json:"timeoutMs,omitempty"`
}

// The kinds of Registration, named after the method of chi that makes them.
const (
	KindTool    = "tool"
	KindCommand = "command"
	KindHandler = "on"
)

// A Registration is a tool, command or handler, as the script describes it.
type Registration struct {
	ID   int    `json:"id"`
	Kind string `json:"kind"`
	// Name is the event's, for a handler.
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Site        string        `json:"site"`
	Timeout     config.Millis `json:"timeoutMs"` // 0 for the default
	Parameters  string        `json:"parameters"`
	HasTargets  bool          `json:"hasTargets"`
	Anytime     bool          `json:"anytime"`
	Priority    float64       `json:"priority"`
}

// Load runs program's top level and its plan. If that succeeds, the observer
// has been given the registrations by the time it returns.
func (vm *VM) Load(ctx context.Context, program Program, plan Plan) error {
	if err := wire.CheckSize(len(program), vm.maxMessage()); err != nil {
		return &Error{Message: "the compiled bundle cannot be sent: " + err.Error()}
	}
	vm.outbox.Put(wire.Message{Kind: wire.Program, Body: program})

	answers := make(map[string]bool, len(vm.api.Methods))
	for name, method := range vm.api.Methods {
		answers[name] = method.Mode != Silent
	}
	plan.Hooks = append([]Hook{}, plan.Hooks...) // a list in JSON, even if empty
	return vm.Call(ctx, Call{
		Method: "load", What: "loading", Site: cmp.Or(plan.Plugin, plan.Provider), Timeout: vm.limits.Load.Duration(),
		Input: struct {
			Plan
			Methods map[string]bool `json:"methods"`
		}{plan, answers},
	}, nil)
}
