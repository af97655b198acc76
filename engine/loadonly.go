package engine

import (
	"context"
	"errors"
)

// LoadOnly loads options.Bundles in the order given, as a session would, and ends
// them again. It fires no event and needs no model. The faults are *plugin.Errors.
func LoadOnly(ctx context.Context, options Options) (faults []error, err error) {
	s, err := Open(options)
	if err != nil {
		return nil, err
	}
	faults = s.plugins.Load(ctx, options.Bundles)
	s.inbox.shut()
	s.end()
	s.plugins.Close()
	s.server.Close()
	return faults, errors.Join(ctx.Err(), s.journal.Delete())
}
