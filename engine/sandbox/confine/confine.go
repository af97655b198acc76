// Package confine has the kernel hold a program to a policy: through Landlock
// and seccomp on Linux, and Seatbelt on macOS. It runs only in the sandbox's helper.
package confine

import (
	"slices"
	"sync"

	"chi/engine/proc"
	"chi/engine/sandbox"
)

// Options describe a Confiner.
type Options struct {
	// Reaper forks the programs.
	Reaper *proc.Reaper
	// InSession reports whether a process may be signalled. Seatbelt cannot ask it.
	InSession func(pid int) bool
	// MaxABI, if set, leaves the features of later versions of Landlock unused, as on an older kernel.
	MaxABI int
}

// maxRefusals keeps a port scan from filling the model's context.
const maxRefusals = 8

// Refusals collects the first few things that a command was refused. The zero
// value is ready, and it is safe for concurrent use.
type Refusals struct {
	mu   sync.Mutex
	list []sandbox.Refusal
}

// Add notes a refusal, unless it is a repeat.
func (r *Refusals) Add(kind sandbox.Kind, target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if refusal := (sandbox.Refusal{Kind: kind, Target: target}); len(r.list) < maxRefusals && !slices.Contains(r.list, refusal) {
		r.list = append(r.list, refusal)
	}
}

// List returns them in order.
func (r *Refusals) List() []sandbox.Refusal {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.list)
}
