package source

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chi/engine/config"
	"chi/engine/hint"
)

const maxSources = 200 // in one scope

// Errors wrapped by those for a source that cannot be added.
var (
	ErrExists   = errors.New("is already attached")
	errDeclined = errors.New("was removed by the user")
)

// A Store is one scope's sources on disk. Any number of goroutines and
// processes may use it at once. Its folder is made when something is stored.
type Store struct {
	scope Scope
	dir   string
	// target is the flag by which chi context names the store.
	target string
}

// SessionStore returns the Store of the session with the given id.
func SessionStore(dirs config.Dirs, id string) Store {
	return Store{Session, dirs.SessionContext(id), "--session " + id}
}

// ProjectStore returns the Store that a project's sessions and worktrees share.
func ProjectStore(dirs config.Dirs, project config.Project) Store {
	return Store{Project, filepath.Join(dirs.Context(), project.Key()), "--project"}
}

// command returns the line that does verb to the source called name, for a hint.
func (s Store) command(verb, name string) string {
	return "chi context " + verb + " " + name + " " + s.target
}

// List returns the sources in name order.
func (s Store) List() ([]Source, error) {
	x, err := s.read()
	if err != nil {
		return nil, err
	}
	return x.Sources, nil
}

// Find returns the source called name.
func (s Store) Find(name string) (Source, error) {
	sources, err := s.List()
	if err != nil {
		return Source{}, err
	}
	return find(sources, name, s.scope)
}

// Add stores a source, and fetches nothing. Adding what the user had removed
// is an error for a bundle, and for anyone else takes the removal back.
func (s Store) Add(spec Spec, now time.Time) (Source, error) {
	spec, err := spec.checked()
	if err != nil {
		return Source{}, err
	}
	source := Source{Spec: spec, ID: strings.ToLower(rand.Text()[:10]), AddedAt: now.UTC(), store: s}
	return source, s.update(func(x *index) error {
		at, exists := x.position(spec.Name)
		switch {
		case spec.Bundle != "" && x.declines(spec):
			return fmt.Errorf("context %s %w", spec.Name, errDeclined)
		case exists:
			return hint.With(fmt.Errorf("context %s %w to the %s", spec.Name, ErrExists, s.scope),
				"remove it first with %s, or choose another name", s.command("rm", spec.Name))
		case len(x.Sources) >= maxSources:
			return hint.With(fmt.Errorf("the %s already has %d context sources, which is the limit", s.scope, maxSources),
				"remove one with chi context rm")
		case spec.Bundle == "":
			x.Declined = slices.DeleteFunc(x.Declined, func(r removal) bool { return r.covers(spec) })
			x.setMuted(spec.Name, false)
		}
		x.Sources = slices.Insert(x.Sources, at, source)
		return nil
	})
}

// Remove deletes a source and its texts. A session remembers the removal, so
// that no bundle attaches that name or URL again.
func (s Source) Remove() error {
	err := s.store.update(func(x *index) error {
		at, err := s.positionIn(x)
		if err != nil {
			return err
		}
		x.Sources = slices.Delete(x.Sources, at, at+1)
		if s.Scope() == Session {
			x.Declined = append(x.Declined, removal{Name: s.Name, URL: s.URL})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(s.folder())
}

// CheckPush reports why the source cannot be given its text, if it cannot.
func (s Source) CheckPush() error {
	if s.Push {
		return nil
	}
	return hint.With(fmt.Errorf("context %s fetches its own text", s.Name), "run %s, or add a source with --push", s.store.command("refresh", s.Name))
}

// Receive gives a push source its text. data is read as a command's output is.
// It returns the source as it is afterwards.
func (s Source) Receive(data []byte, now time.Time) (Source, error) {
	if err := s.CheckPush(); err != nil {
		return s, err
	}
	out, err := parseOutput(data)
	if err != nil {
		return s, fmt.Errorf("context %s: %w", s.Name, err)
	}
	return s.record(out, nil, now)
}

// positionIn finds this very source in x, and not a later one of its name.
func (s Source) positionIn(x *index) (int, error) {
	at, found := x.position(s.Name)
	if !found || x.Sources[at].ID != s.ID {
		return 0, fmt.Errorf("the %s has %w named %q any more", s.Scope(), ErrNotFound, s.Name)
	}
	return at, nil
}

// reread returns the source as it is now.
func (s Source) reread() (Source, error) {
	x, err := s.store.read()
	if err != nil {
		return s, err
	}
	at, err := s.positionIn(x)
	if err != nil {
		return s, err
	}
	return x.Sources[at], nil
}
