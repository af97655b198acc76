package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"chi/engine/bundle"
	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/proc"
)

const defaultTimeout = time.Minute

// A Fetcher refreshes sources. It is safe for concurrent use.
type Fetcher struct {
	// Bundle reads and verifies a bundle afresh, as Registry.Entry does.
	Bundle func(name string) (bundle.Entry, error)
	// RunScript calls the default export of script, such as "scripts/x.js", in
	// the entry's sandbox, and gives what it returned. It ends once ctx does.
	RunScript func(ctx context.Context, entry bundle.Entry, script string, input ProviderInput) (json.RawMessage, error)
	Group     *proc.Group
	// StandIn, if set, plays each command in Group's place. The command line is the last of Argv.
	StandIn proc.StandIn
	// Dir is where a command runs if its source has no folder of its own.
	Dir string
	// Env is as from proc.Environment.
	Env []string
	// BundleEnv, if set, gives the environment of a bundle's commands instead.
	BundleEnv func(bundle.Entry) []string
	// Programs, if set, confines a bundle's commands.
	Programs func(bundle.Entry) Programs
	// Screen, if set, sees all that Refresh stores.
	Screen  Screen
	Timeout time.Duration    // of one refresh; 0 means a minute
	Now     func() time.Time // nil means time.Now
	// Track, if set, precedes a bundle's command, and untrack follows its end.
	Track func() (untrack func(), err error)
}

// ProviderInput is the first argument of a provider's script.
type ProviderInput struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Groups is the whole match, and then each group.
	Groups []string `json:"groups"`
	// Previous is the last snapshot's text, or nil.
	Previous *string `json:"previous"`
}

// Refresh fetches the source, and returns it as it is afterwards. One process
// refreshes a source at a time: if another has done so since the source was
// listed, or is doing so now, that outcome is taken.
//
// A failed fetch is an outcome too, which the source's Err reports. The error
// is for a refresh that has none, as when ctx ends.
func (f Fetcher) Refresh(ctx context.Context, listed Source) (Source, error) {
	if listed.Push {
		return listed, hint.With(fmt.Errorf("context %s has nothing to run", listed.Name),
			"give it new text with %s", listed.store.command("push", listed.Name))
	}
	unlock, err := disk.LockContext(ctx, filepath.Join(listed.folder(), ".lock"))
	if err != nil {
		return listed, err
	}
	defer unlock()
	source, err := listed.reread()
	if errors.Is(err, ErrNotFound) {
		_ = os.RemoveAll(listed.folder()) // the lock made it again
	}
	if err != nil || source.Checks != listed.Checks {
		return source, err
	}

	previous := ""
	if source.Snapshot.Revision > 0 {
		previous = source.pathAt(source.Snapshot.Revision)
	}
	out, failure := f.Fetch(ctx, source.Spec, previous)
	if failure != nil && (ctx.Err() != nil || errors.Is(failure, proc.ErrClosed)) {
		return source, cmp.Or(ctx.Err(), failure)
	}
	if out, failure = f.Screen.outcome(ctx, source.Name, out, failure); ctx.Err() != nil && failure != nil {
		return source, ctx.Err()
	}
	return source.record(out, failure, f.now())
}

// Fetch runs a source's command or provider once, and stores nothing. previous
// is the path of the last snapshot, or "".
func (f Fetcher) Fetch(ctx context.Context, spec Spec, previous string) (Output, error) {
	timeout := cmp.Or(f.Timeout, defaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	out, err := f.fetch(limited, job{spec, previous})
	if err != nil && limited.Err() != nil {
		err = cmp.Or(ctx.Err(), fmt.Errorf("timed out after %g s", timeout.Seconds()))
	}
	return out, err
}

// A job is the arguments of one Fetch.
type job struct {
	Spec
	previous string
}

func (f Fetcher) now() time.Time {
	if f.Now == nil {
		return time.Now()
	}
	return f.Now()
}

func (f Fetcher) fetch(ctx context.Context, source job) (Output, error) {
	var owner bundle.Entry
	var err error
	if source.Bundle != "" && source.Bundle != source.Provider {
		if owner, err = f.verified(source.Bundle); err != nil {
			return Output{}, err
		}
	}
	switch {
	case source.URL != "":
		return f.provide(ctx, source)
	case source.Bundle != "":
		return f.runForBundle(ctx, source, owner, source.Cmd)
	}
	return f.run(ctx, f.spec(source, source.Cmd, f.Env), nil)
}

// provide matches the URL anew, so that a source follows its bundle's upgrades.
func (f Fetcher) provide(ctx context.Context, source job) (Output, error) {
	entry, err := f.verified(source.Provider)
	if err != nil {
		return Output{}, err
	}
	provider, groups := match(entry.Bundle, source.URL)
	switch {
	case groups == nil:
		return Output{}, hint.With(fmt.Errorf("bundle %s no longer has a provider for the URL", entry.Name),
			"remove the source with chi context rm, and add the URL again")
	case provider.Cmd != "":
		return f.runForBundle(ctx, source, entry, provider.Cmd)
	}
	input := ProviderInput{Name: source.Name, URL: source.URL, Groups: groups}
	if previous, err := disk.Read(source.previous, maxTextBytes); err == nil {
		input.Previous = new(string(previous))
	}
	value, err := f.RunScript(ctx, entry, provider.Script, input)
	if err != nil {
		return Output{}, err
	}
	return parseReturned(value)
}

// verified returns a bundle whose files were checked just now.
func (f Fetcher) verified(name string) (bundle.Entry, error) {
	entry, err := f.Bundle(name)
	if errors.Is(err, bundle.ErrNotInstalled) {
		return entry, hint.With(err, "install it again, or remove the source with chi context rm")
	}
	return entry, cmp.Or(err, entry.Err)
}
