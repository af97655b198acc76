package engine

import (
	"context"
	"errors"

	"chi/engine/model"
)

// Borrow lends use a session that is never started, for its sandbox and its ctx.
// The session loads no bundle, fires no event, polls nothing and leaves nothing behind.
func Borrow(ctx context.Context, options Options, use func(*Session) error) error {
	options.Lineage.Scratch, options.NoPolling = true, true
	if options.Model.Provider == nil {
		options.Model = model.Absent(errors.New("there is no model here"))
	}
	s, err := Open(options)
	if err != nil {
		return err
	}
	err = use(s)
	s.plugins.Close() // before Close would tell them of the session's end
	return errors.Join(err, s.Close(ctx))
}

// LoadOnly loads options.Bundles in the order given, as a session would, compiles
// their context providers, and ends them again.
// It fires no event and needs no model. The faults are *plugin.Errors.
func LoadOnly(ctx context.Context, options Options) (faults []error, err error) {
	err = Borrow(ctx, options, func(s *Session) error {
		faults = s.plugins.Load(ctx, options.Bundles)
		for _, entry := range options.Bundles {
			if s.plugins.Fault(entry.Name) != nil {
				continue
			}
			if err := s.plugins.CompileProviders(ctx, entry.Bundle); err != nil {
				faults = append(faults, err)
			}
		}
		return ctx.Err()
	})
	return faults, err
}
