package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"chi/engine/bundle/tree"
	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/release"
)

const maxMemoryBytes = 1 << 20

// InstallOptions adjust Install and Upgrade.
type InstallOptions struct {
	Scope Scope // by default the manifest's, then System
	// Force lets wrong hashes and another source pass, and replaces the user's
	// version of a memory, which goes to the trash.
	Force        bool
	IgnoreHashes bool // for a trial of the author's own folder
	DryRun       bool // report, or refuse, and change nothing
}

// Install copies src into place, and grants all that it asks for. Get consent
// first, for the Asks that a dry run reports. If it fails, nothing has changed.
func (r Registry) Install(src *Source, opts InstallOptions) (Report, error) {
	// Refusals come before the lock, which needs a folder.
	planned, err := r.plan(src, opts)
	if err != nil || opts.DryRun {
		return planned.report, err
	}
	err = r.transact(func(tx *transaction) error {
		if planned, err = r.plan(src, opts); err != nil {
			return err
		}
		return tx.commit(planned.slot, planned.record, planned.files)
	})
	return planned.report, err
}

// A plan is an install that nothing refuses.
type plan struct {
	slot   slot
	record *record
	files  tree.Tree // of the new generation
	report Report
}

func (r Registry) plan(src *Source, opts InstallOptions) (plan, error) {
	manifest := src.Manifest
	s := r.slot(cmp.Or(opts.Scope, manifest.Scope, System), manifest.Name)
	old, err := s.read()
	if err != nil && !errors.Is(err, disk.ErrDamaged) {
		return plan{}, err
	}
	old = cmp.Or(old, &record{})
	if r.ships(manifest.Name) && src.Origin.Kind != FromShipped && !opts.IgnoreHashes {
		return plan{}, hint.With(fmt.Errorf("%s is the name of a shipped bundle", manifest.Name), "rename yours in its manifest")
	}
	p := plan{slot: s, files: src.files}
	p.report = Report{Name: s.name, Version: manifest.Version, Scope: s.scope, Origin: src.Origin, Asks: manifest.Permissions}
	for _, file := range manifest.Listed {
		if err := file.CheckHash(src.manifestName, src.files[file.Path].Data); err != nil && !opts.IgnoreHashes {
			if !opts.Force {
				return plan{}, err
			}
			p.report.Warnings = append(p.report.Warnings, plain.Clean(err.Error()))
		}
	}
	p.record = &record{
		Format: recordFormat, Name: s.name, Version: manifest.Version, Origin: src.Origin, Chi: release.Version,
		InstalledAt: r.Now().UTC(), Generation: old.Generation + 1, Files: map[string]string{},
		Rules: manifest.Paths(RuleFile), Required: manifest.Required(), Granted: manifest.Permissions,
	}
	for _, path := range slices.SortedFunc(maps.Keys(src.files), strings.Compare) {
		p.record.Files[path] = hashOf(src.files[path].Data)
		p.report.Files = append(p.report.Files, Change{Path: path, Action: Installed})
	}
	return p, nil
}
