package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/plugin"
	"chi/engine/yamlfile"
)

// TakeUpEdits reloads the dev installs whose files have changed. A turn calls it
// before every request and call. It reads the files rather than wait for word
// of a change, so that no save, however recent or however made, is missed.
func (s *Session) TakeUpEdits(ctx context.Context) {
	if len(devDirs(s.Bundles())) == 0 || !s.active.lock(ctx) {
		return
	}
	defer s.active.unlock()
	for _, running := range s.Bundles() {
		if running.DevDir == "" {
			continue
		}
		saved, err := s.options.Registry.Entry(running.Name)
		if err != nil || sameVersion(saved, s.active.tried[running.Name]) {
			continue // one that was uninstalled meanwhile stays until /reload
		}
		if s.reload(ctx, saved) {
			s.emit(Notice(saved.Name, event.Info, "reloaded"))
		}
	}
}

func sameVersion(a, b bundle.Entry) bool {
	if fmt.Sprint(a.Err, a.RulesErr) != fmt.Sprint(b.Err, b.RulesErr) || !reflect.DeepEqual(a.Rules, b.Rules) {
		return false
	}
	if a.Bundle == nil || b.Bundle == nil {
		return a.Bundle == b.Bundle
	}
	return reflect.DeepEqual(a.Bundle.Code, b.Bundle.Code) &&
		reflect.DeepEqual(a.Bundle.Manifest, b.Bundle.Manifest) && reflect.DeepEqual(a.Bundle.Granted, b.Bundle.Granted)
}

// reloadAll is /reload: it also takes up installs and uninstalls, and asks again for what was refused.
func (s *Session) reloadAll(ctx context.Context, _ string) (string, error) {
	if !s.active.lock(ctx) {
		return "", ctx.Err()
	}
	defer s.active.unlock()
	installed, err := s.options.Registry.Active()
	if err != nil {
		return "", err
	}
	clear(s.active.refused)
	for _, running := range s.Bundles() {
		if !slices.ContainsFunc(installed, named(running.Name)) {
			if err := s.plugins.Remove(ctx, running.Name); err != nil {
				return "", err
			}
			s.setBundles(slices.DeleteFunc(slices.Clone(s.Bundles()), named(running.Name)))
		}
	}
	var reloaded, failed []string
	for _, entry := range installed {
		if s.reload(ctx, entry) {
			reloaded = append(reloaded, entry.Name)
		} else {
			failed = append(failed, entry.Name)
		}
	}
	if len(failed) > 0 {
		return "", fmt.Errorf("reloaded %d of %d bundles; not %s", len(reloaded), len(installed), strings.Join(failed, ", "))
	}
	return "Reloaded " + cmp.Or(strings.Join(reloaded, ", "), "nothing") + ".", nil
}

func named(name string) func(bundle.Entry) bool {
	return func(entry bundle.Entry) bool { return entry.Name == name }
}

// reload puts entry in force and reports whether it did. If not, it has said why.
func (s *Session) reload(ctx context.Context, entry bundle.Entry) bool {
	entry = s.seekGrant(ctx, entry)
	entries := slices.Clone(s.Bundles())
	index, known := slices.BinarySearchFunc(entries, entry.Name, func(e bundle.Entry, name string) int { return strings.Compare(e.Name, name) })
	hasGoodVersion := known && entries[index].Err == nil && s.plugins.Fault(entry.Name) == nil

	err := entry.Err
	if hasGoodVersion && err == nil {
		err = s.checkRules(entry)
	}
	if !s.options.NoScripts && (err == nil || !hasGoodVersion) {
		err = s.plugins.Replace(ctx, entry)
	}
	if ctx.Err() != nil && err != nil {
		return false
	}
	s.warnOfManifest(s.active.tried[entry.Name], entry)
	s.active.tried[entry.Name] = entry
	if err == nil || !hasGoodVersion {
		if !known {
			entries = slices.Insert(entries, index, entry)
		}
		entries[index] = entry
		s.setBundles(entries)
	}
	if err != nil {
		s.reportReload(entry.Name, err, hasGoodVersion)
	} else if !hasGoodVersion {
		// With no good version to fall back on, bad rules take effect as they do at the start.
		if err = s.checkRules(entry); err != nil {
			s.reportBadRules(entry.Name, err)
		}
	}
	return err == nil
}

// warnOfManifest tells of the unknown keys that an edit has added, which would otherwise do nothing in silence.
func (s *Session) warnOfManifest(before, after bundle.Entry) {
	if after.Bundle == nil || after.DevDir == "" {
		return
	}
	for _, problem := range after.Bundle.Manifest.Warnings {
		same := func(known *yamlfile.Problem) bool { return known.Message == problem.Message }
		if before.Bundle == nil || !slices.ContainsFunc(before.Bundle.Manifest.Warnings, same) {
			s.emit(Notice(after.Name, event.Warn, problem.Error()))
		}
	}
}

// checkRules holds a bundle's rules, on their own, to what a session would.
func (s *Session) checkRules(entry bundle.Entry) error {
	errs, _ := NewRules(s.Dirs(), s.Project(), config.Config{}, s.Env(), []bundle.Entry{entry}).Problems()
	return cmp.Or(errs...)
}

func (s *Session) reportReload(name string, err error, hasGoodVersion bool) {
	fault, ok := errors.AsType[*plugin.Error](err)
	if !ok {
		fault = &plugin.Error{Bundle: name, Err: err}
	}
	if hasGoodVersion {
		kept := fmt.Errorf("not reloaded, so the last good version keeps running: %s", fault.Detail())
		fault = &plugin.Error{Bundle: name, Err: hint.With(kept, "%s", hint.Of(err))}
	}
	s.report(fault)
}

// seekGrant asks for what a dev install's manifest has come to want, once for
// each such want. Without consent the new code runs under the old grant.
func (s *Session) seekGrant(ctx context.Context, entry bundle.Entry) bundle.Entry {
	if entry.Bundle == nil || entry.Ungranted.IsZero() || reflect.DeepEqual(entry.Ungranted, s.active.refused[entry.Name]) {
		return entry
	}
	asks := "  - " + strings.Join(entry.Ungranted.Resolve(s.placeOf(entry.Bundle)).Describe(), "\n  - ")
	end := s.Ask(ctx, event.Question{
		Header: "Wider permissions", Text: plain.Clean(entry.Name + " now also asks that it may:\n" + asks),
		Options: []string{"Grant them", "Do not"}, UserOnly: true,
	})
	if slices.Equal(end.Selected, []int{0}) {
		err := s.options.Registry.GrantDev(entry.Name, entry.Bundle.Manifest.Permissions)
		granted, readErr := s.options.Registry.Entry(entry.Name)
		if err = cmp.Or(err, readErr); err == nil {
			return granted
		}
		s.warn("the grant could not be stored: " + hint.Text(err))
	}
	if end.Outcome != event.Withdrawn {
		s.active.refused[entry.Name] = entry.Ungranted
		s.emit(Notice(entry.Name, event.Warn, "it runs without the permissions that its manifest has added\nhint: /reload asks again, and so does "+bundle.GrantCommand(entry.DevDir, entry.Scope)))
	}
	return entry
}
