package config

import (
	"cmp"

	"chi/engine/yamlfile"
)

// Delegation bounds the sessions that the model and bundles start.
type Delegation struct {
	// MaxChildren is how many delegates one turn may start.
	MaxChildren int `yaml:"max_children"`
	// MaxDepth is how far a delegate or a bundle's fork may be from the user's own session.
	MaxDepth int `yaml:"max_depth"`
}

func (d Delegation) check(at yamlfile.Value) error {
	return cmp.Or(between(at.Get("max_children"), d.MaxChildren, 0, 1000), between(at.Get("max_depth"), d.MaxDepth, 0, 10))
}
