package engine

import (
	"context"
	"errors"

	"chi/engine/model"
	"chi/engine/source"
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
	s.bundles.Plugins().Close() // before Close would tell them of the session's end
	return errors.Join(err, s.Close(ctx))
}

// LoadOnly loads options.Bundles in the order given, as a session would, compiles
// their context providers, and ends them again.
// It fires no event and needs no model. The faults are *plugin.Errors.
func LoadOnly(ctx context.Context, options Options) (faults []error, err error) {
	err = Borrow(ctx, options, func(s *Session) error {
		faults = s.bundles.Plugins().Load(ctx, options.Bundles)
		for _, entry := range options.Bundles {
			if s.bundles.Plugins().Fault(entry.Name) != nil {
				continue
			}
			if err := s.bundles.Plugins().CompileProviders(ctx, entry.Bundle); err != nil {
				faults = append(faults, err)
			}
		}
		return ctx.Err()
	})
	return faults, err
}

// Refresh fetches a source from outside any session. A provider needs a sandbox and
// a ctx, so it borrows one, whose attached context is that of sessionID, if given.
func Refresh(ctx context.Context, options Options, sessionID string, stale source.Source) (refreshed source.Source, err error) {
	options.actsFor = sessionID
	err = Borrow(ctx, options, func(s *Session) (err error) {
		refreshed, err = s.fetcher().Refresh(ctx, stale)
		return err
	})
	return refreshed, err
}
