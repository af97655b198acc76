package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"chi/engine/plain"
)

// A ConflictingMemory is one that an upgrade could not merge.
type ConflictingMemory struct {
	Bundle string
	Scope  Scope
	Path   string
	// Mine is the user's copy, which grew from Base, and Theirs is the bundle's
	// version now. Base is nil if it is lost.
	Base, Mine, Theirs []byte
}

// Conflicts returns the memories in conflict in the install that report
// describes, and in those that it includes.
func (r Registry) Conflicts(report Report) ([]ConflictingMemory, error) {
	s := r.slot(report.Scope, report.Name)
	rec, err := s.read()
	if !rec.installed() {
		return nil, err
	}
	var conflicts []ConflictingMemory
	for _, name := range slices.Sorted(maps.Keys(rec.Memories)) {
		if s.memoryState(rec, name) != StateConflict {
			continue
		}
		mine, unread := s.userMemory(name)
		theirs, unverified := s.reader(rec)(name, maxMemoryBytes)
		if err := errors.Join(unread, unverified); err != nil {
			return nil, err
		}
		conflicts = append(conflicts, ConflictingMemory{s.name, s.scope, name, s.base(rec, name), mine, theirs})
	}
	for _, member := range report.Included {
		more, err := r.Conflicts(member)
		if err != nil {
			return nil, err
		}
		conflicts = append(conflicts, more...)
	}
	return conflicts, nil
}

// Resolve takes the user's copy, rewritten since Conflicts, as merged with
// Theirs. The flag clears, and the next upgrade merges from there.
func (r Registry) Resolve(conflict ConflictingMemory) error {
	s := r.slot(conflict.Scope, conflict.Bundle)
	unmerged := func(why string) error { return fmt.Errorf("%s is still in conflict: %s", conflict.Path, why) }
	return r.transact(func(tx *transaction) error {
		rec, err := s.read()
		if err != nil {
			return err
		}
		mine, err := s.userMemory(conflict.Path)
		switch {
		case err != nil:
			return err
		case !rec.installed() || rec.Pending != nil || rec.Files[conflict.Path] != hashOf(conflict.Theirs):
			return unmerged("the bundle changed meanwhile")
		case mine == nil:
			return unmerged("it was deleted")
		case bytes.Equal(mine, conflict.Mine):
			return unmerged("it was not changed")
		case hasMarkers(mine) && !hasMarkers(conflict.Mine) && !hasMarkers(conflict.Theirs):
			return unmerged("it holds conflict markers")
		case !rec.Memories[conflict.Path].Conflict:
			return nil
		}
		rec.Memories[conflict.Path] = ownership{}
		return tx.writeRecord(s, rec)
	})
}

func hasMarkers(data []byte) bool {
	text, _ := plain.Decode(data)
	return strings.Contains("\n"+text, "\n<<<<<<<")
}
