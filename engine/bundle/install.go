package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"chi/engine/hint"
)

// InstallOptions adjust Install and Upgrade.
type InstallOptions struct {
	// Scope is by default the manifest's and then System, or for an upgrade,
	// where the bundle is installed.
	Scope Scope
	// Force lets wrong hashes and another source pass, and replaces the user's
	// version of a memory, which goes to the trash.
	Force bool
	// IgnoreHashes is for a trial of the author's own folder, which may also
	// stand in for a shipped bundle.
	IgnoreHashes bool
	DryRun       bool // report, or refuse, and change nothing
}

// A request is one bundle to put in one slot.
type request struct {
	InstallOptions
	src     *Source
	slot    slot
	upgrade bool
	profile string // the profile that brings it
}

// Install copies src into place, and grants all that it asks for. Get consent
// first, for the Asks that a dry run reports. If it fails, nothing has changed.
func (r Registry) Install(src *Source, opts InstallOptions) (Report, error) {
	s := r.slot(cmp.Or(opts.Scope, src.Manifest.Scope, System), src.Manifest.Name)
	return r.put(request{InstallOptions: opts, src: src, slot: s})
}

// Upgrade is Install for a bundle that is installed, from whatever source.
func (r Registry) Upgrade(src *Source, opts InstallOptions) (Report, error) {
	s, err := r.find(src.Manifest.Name, opts.Scope)
	if err != nil {
		return Report{}, hint.With(err, "use chi bundle install")
	}
	return r.put(request{InstallOptions: opts, src: src, slot: s, upgrade: true})
}

// OpenUpgrade is Open, except that an installed bundle's name stands for its origin.
func (r Registry) OpenUpgrade(ctx context.Context, source, cwd string, scope Scope) (*Source, error) {
	s, missing := r.find(source, scope)
	if missing != nil {
		src, err := r.Open(ctx, source, cwd)
		if errors.Is(err, errUnknownSource) && IsName(source) {
			return nil, missing
		}
		return src, err
	}
	rec, err := s.read()
	switch {
	case err != nil:
		return nil, err
	case !rec.installed():
		return r.Open(ctx, source, cwd)
	case rec.Origin.Kind == FromDev:
		return nil, isDevInstall(s, rec)
	}
	src, err := r.Open(ctx, rec.Origin.Source(), "/")
	switch {
	case errors.Is(err, errUnknownSource):
		err = fmt.Errorf("%s was installed from %s, which is gone", s.name, rec.Origin.Source())
	case err == nil && src.Manifest.Name != s.name:
		err = fmt.Errorf("%s now holds the bundle %s, not %s", rec.Origin.Source(), src.Manifest.Name, s.name)
	default:
		return src, err
	}
	return nil, hint.With(err, "name the new source: chi bundle upgrade SOURCE")
}

func (r Registry) put(req request) (Report, error) {
	// Refusals come before the lock, which needs a folder.
	report, err := r.putAll(nil, req)
	if err == nil && !req.DryRun {
		err = r.transact(func(tx *transaction) (err error) {
			report, err = r.putAll(tx, req)
			return err
		})
	}
	if err != nil {
		return Report{}, err
	}
	return report, nil
}

// putAll puts a bundle in place, after those that it includes. Without a
// transaction it only reports.
func (r Registry) putAll(tx *transaction, req request) (Report, error) {
	members, err := r.members(req)
	if err != nil {
		return Report{}, err
	}
	var reports []Report
	for _, each := range append(members, req) {
		report, err := r.putOne(tx, each)
		if err != nil {
			return Report{}, err
		}
		reports = append(reports, report)
	}
	report := reports[len(members)]
	report.Included = reports[:len(members)]
	return report, nil
}

func (r Registry) putOne(tx *transaction, req request) (Report, error) {
	s := req.slot
	if tx != nil {
		if err := r.finishKilled(tx, s); err != nil {
			return Report{}, err
		}
		if old, _ := s.read(); old != nil && len(old.Memories) > 0 || slices.ContainsFunc(req.src.Manifest.Listed, Listed.IsMemory) {
			if err := tx.lockMemories(s.memories); err != nil {
				return Report{}, err
			}
		}
	}
	p, err := r.plan(req)
	if err != nil || tx == nil {
		return p.report, err
	}
	// The record is switched first. If memories are to change it says so, and
	// then whoever finds it after a kill can finish.
	first := p.record
	if first.Pending == nil {
		first = settled(*first, p.steps)
	}
	if p.files == nil {
		err = tx.writeRecord(s, first)
	} else {
		err = tx.commit(s, first, p.files)
	}
	if err != nil || first.Pending == nil {
		return p.report, err
	}
	if p.report.Trash, err = r.applyMemories(tx, s, p.steps); err != nil {
		return Report{}, err
	}
	return p.report, tx.writeRecord(s, settled(*first, p.steps))
}
