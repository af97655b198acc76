package confine

import (
	"errors"

	"chi/engine/proc"
	"chi/engine/sandbox"
)

// A Confiner starts confined programs.
type Confiner struct{}

// New fails: no mechanism is built in.
func New(*proc.Reaper, func(int) bool) (*Confiner, error) {
	return nil, errors.New("this build has no sandbox")
}

// Support says what is enforced.
func (c *Confiner) Support() sandbox.Support { return sandbox.Support{} }

// Start fails.
func (c *Confiner) Start(sandbox.Policy, proc.Program, *Refusals) (proc.Leader, error) {
	return nil, errors.ErrUnsupported
}
