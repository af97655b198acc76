//go:build !darwin && !(linux && (amd64 || arm64))

package confine

import (
	"errors"

	"chi/engine/proc"
	"chi/engine/sandbox"
)

// A Confiner cannot be had on this platform.
type Confiner struct{}

// New fails.
func New(Options) (*Confiner, error) {
	return nil, errors.New("the sandbox needs macOS, or Linux on amd64 or arm64")
}

// Support is empty.
func (*Confiner) Support() sandbox.Support { return sandbox.Support{} }

// Start fails.
func (*Confiner) Start(sandbox.Policy, proc.Program, *Refusals) (proc.Leader, error) {
	return nil, errors.ErrUnsupported
}
