package sandbox

import "chi/engine/plain"

// A Kind is a sort of thing that the sandbox refuses.
type Kind string

// The kinds. A refused read or write has none, since the kernel does not tell of it.
const (
	Connect  Kind = "connect"  // Target is an address and port
	Listen   Kind = "listen"   // Target is an address and port
	Socket   Kind = "socket"   // Target is a path, or @name
	Signal   Kind = "signal"   // Target is a process id, or minus a group's
	Metadata Kind = "metadata" // Target is a path
)

// A Refusal is one thing that a program tried and was refused.
type Refusal struct {
	Kind   Kind   `json:"kind"`
	Target string `json:"target"`
}

// String returns words that follow "the sandbox refused". They are safe for a terminal.
func (r Refusal) String() string {
	target := plain.Line(r.Target, 300)
	switch r.Kind {
	case Connect:
		return "a connection to " + target
	case Listen:
		return "listening on " + target
	case Socket:
		return "a connection to the Unix socket " + target
	case Signal:
		return "a signal to process " + target
	default:
		return "a change to the mode, owner, times or attributes of " + target
	}
}

// Support is what a machine enforces, where the sandbox works.
type Support struct {
	// Mechanism is such as "Landlock ABI 6 and seccomp".
	Mechanism string `json:"mechanism"`
	// Limits are sentences on where this machine differs from the newest.
	Limits []string `json:"limits,omitempty"`
}
