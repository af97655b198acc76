package testkit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"chi/engine"
	"chi/engine/bundle"
	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/script"
	"chi/engine/source"
)

// cannedProviders stands for the user's other bundles. No real one can have its name, which sorts last.
const cannedProviders = "~canned"

// withCannedProviders adds a bundle that only gives names to URLs.
func withCannedProviders(entries []bundle.Entry, names map[string]string) ([]bundle.Entry, error) {
	if len(names) == 0 {
		return entries, nil
	}
	manifest := &bundle.Manifest{Name: cannedProviders}
	for url, name := range names {
		if err := (source.Spec{Name: name, URL: url}).Check(); err != nil {
			return nil, fmt.Errorf("providers: %w", err)
		}
		manifest.Providers = append(manifest.Providers, bundle.Provider{Match: regexp.MustCompile("^" + regexp.QuoteMeta(url) + "$"), Name: name})
	}
	return append(entries, bundle.Entry{Name: cannedProviders, Bundle: &bundle.Bundle{Name: cannedProviders, Manifest: manifest}}), nil
}

// decline does what a user would: it adds each name or URL to the session, and removes it.
func (in *instance) decline(session *engine.Session, namesOrURLs []string) (err error) {
	store := source.SessionStore(in.dirs, session.ID())
	added := make([]source.Source, len(namesOrURLs))
	for i, given := range namesOrURLs {
		spec := source.Spec{Name: given, Push: true}
		if strings.Contains(given, "://") {
			spec, err = source.MatchURL(session.Services().Bundles.List(), given)
		}
		if err == nil {
			added[i], err = store.Add(spec, in.Now())
		}
		if err == nil {
			err = added[i].Remove()
		}
		if err != nil {
			return fmt.Errorf("declined: %w", err)
		}
	}
	return nil
}

// recordingSources records each source that attach adds.
func (in *instance) recordingSources(session engine.Services, attach script.Method) script.Method {
	return script.Method{Mode: attach.Mode, Run: func(ctx context.Context, request *script.Request) (any, error) {
		before := session.Attached.List()
		name, err := attach.Run(ctx, request)
		for _, s := range session.Attached.List() {
			if s.Name == name && !slices.ContainsFunc(before, func(old source.Source) bool { return old.ID == s.ID }) {
				in.record("attached", map[string]any{"name": s.Name, "url": s.URL, "cmd": s.Cmd, "why": s.Why, "hint": s.Hint, "everySeconds": s.EverySeconds})
			}
		}
		return name, err
	}}
}

func (in *instance) provider(ctx context.Context, args arguments) (any, error) {
	var url string
	var previous *string
	session, err := in.sessionFor(args, "url", &url, "previous?", &previous)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(session.Services().Bundles.List()), func(entry bundle.Entry) bool { return entry.Name == cannedProviders })
	spec, err := source.MatchURL(entries, url)
	if err != nil {
		return nil, hint.With(fmt.Errorf("no provider of %s matches %q", in.bundle.Name, url), "see match under context_providers in its manifest.yml")
	}
	path, err := in.storePrevious(previous)
	if err != nil {
		return nil, err
	}
	fetcher := session.Probe().Fetcher
	fetcher.StandIn = in.startCommand
	fetcher.Bundle = func(name string) (bundle.Entry, error) {
		return entries[slices.IndexFunc(entries, func(entry bundle.Entry) bool { return entry.Name == name })], nil
	}
	out, err := fetcher.Fetch(ctx, spec, path)
	return map[string]any{"name": spec.Name, "text": out.Text, "summary": out.Summary, "hint": out.Hint, "wake": out.Wake}, err
}

// storePrevious returns the path of a new file with text, or "" for no text.
func (in *instance) storePrevious(text *string) (string, error) {
	if text == nil {
		return "", nil
	}
	dir, err := os.MkdirTemp(in.dirs.Temp, "context-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "previous.txt")
	return path, os.WriteFile(path, []byte(*text), disk.FileMode)
}
