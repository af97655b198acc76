package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
)

const indexFormat = 1

// ErrNotFound is wrapped by the error for a name that no source has.
var ErrNotFound = errors.New("no context source")

// An index is all that a Store knows but the texts. It is one file, so that
// reading any number of sources is one read, and noticing a change is one stat.
type index struct {
	Format   int       `json:"format"`
	Sources  []Source  `json:"sources"` // in name order
	Declined []removal `json:"declined,omitempty"`
	Muted    []string  `json:"muted,omitempty"`
}

// A removal is a source that the user took out of a session.
type removal struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
}

func (r removal) covers(spec Spec) bool {
	return r.Name == spec.Name || r.URL != "" && pageOf(r.URL) == pageOf(spec.URL)
}

// pageOf drops what differs between links to one page.
func pageOf(url string) string {
	page, fragment, _ := strings.Cut(url, "#")
	if strings.Contains(fragment, "/") { // a route, as in app/#/tickets/7
		page = url
	}
	return strings.TrimRight(page, "/")
}

func (x *index) declines(spec Spec) bool {
	return slices.ContainsFunc(x.Declined, func(r removal) bool { return r.covers(spec) })
}

// position returns where the source called name is, or would go.
func (x *index) position(name string) (int, bool) {
	return slices.BinarySearchFunc(x.Sources, name, func(s Source, name string) int { return strings.Compare(s.Name, name) })
}

func (s Store) indexPath() string { return filepath.Join(s.dir, "sources.json") }

// read needs no lock, since the file is only ever replaced.
func (s Store) read() (*index, error) {
	x := new(index)
	err := disk.ReadRecord(s.indexPath(), indexFormat, x)
	if errors.Is(err, fs.ErrNotExist) {
		return x, nil
	}
	for i, source := range x.Sources {
		x.Sources[i].store = s
		if err == nil && (!isName(source.Name) || !isName(source.ID)) { // they become a path
			err = fmt.Errorf("%s is %w: source %d has no valid name and id", s.indexPath(), disk.ErrDamaged, i+1)
		}
	}
	if errors.Is(err, disk.ErrDamaged) {
		err = hint.With(err, "mend the file, or delete it and add the %s's sources again", s.scope)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(x.Sources, func(a, b Source) int { return strings.Compare(a.Name, b.Name) })
	return x, nil
}

// update changes the index under the store's lock. If change fails, nothing is written.
func (s Store) update(change func(*index) error) error {
	unlock, err := disk.Lock(filepath.Join(s.dir, ".lock"))
	if err != nil {
		return err
	}
	defer unlock()
	x, err := s.read()
	if err != nil {
		return err
	}
	if err := change(x); err != nil {
		return err
	}
	x.Format = indexFormat
	return disk.WriteRecord(s.indexPath(), x)
}

// find returns the first of sources that is called name, or has that URL.
func find(sources []Source, name string, scope Scope) (Source, error) {
	var names []string
	for _, source := range sources {
		if source.Name == name || source.URL != "" && pageOf(source.URL) == pageOf(name) {
			return source, nil
		}
		names = append(names, source.Name)
	}
	err := fmt.Errorf("the %s has %w named %q", scope, ErrNotFound, plain.Clip(name, 80))
	if len(names) == 0 {
		return Source{}, hint.With(err, "it has none; chi context add attaches one")
	}
	return Source{}, hint.With(err, "it has %s", plain.Clip(strings.Join(names, ", "), maxErrorBytes))
}
