package bundle

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/bundle/merge"
	"chi/engine/bundle/tree"
	"chi/engine/disk"
)

const maxMemoryBytes = 1 << 20

// A memory is one file of the user's memories, in its three versions. Each is
// nil if there is none.
type memory struct {
	name   string
	base   []byte // the bundle's, when mine was last merged with it
	mine   []byte // the user's
	theirs []byte // the bundle's now
	owned  bool   // the bundle wrote it
	rival  string // another bundle that wrote it
}

// A step is what to do about one memory.
type step struct {
	Change
	trash  []byte // to put in the trash first
	write  []byte
	remove bool
	owned  bool // afterwards
}

func (m memory) decide(force bool) step {
	did := func(action Action, note string) Change { return Change{m.name, action, note} }
	same := func(a, b []byte) bool { return a != nil && b != nil && bytes.Equal(a, b) }
	switch {
	case m.theirs == nil && m.mine == nil:
		return step{Change: did(Skipped, "already gone")}
	case m.theirs == nil && (force || same(m.mine, m.base)):
		return step{Change: did(Trashed, ""), trash: m.mine, remove: true}
	case m.theirs == nil:
		return step{Change: did(Kept, "you edited it, so it stays as your own")}
	case m.rival != "":
		return step{Change: did(Skipped, "it belongs to the bundle "+m.rival)}
	case m.mine == nil && m.owned && !force:
		return step{Change: did(Skipped, "you removed it; --force brings it back"), owned: true}
	case m.mine == nil:
		return step{Change: did(Installed, ""), write: m.theirs, owned: true}
	case same(m.mine, m.theirs):
		return step{Change: did(Skipped, "unchanged"), owned: m.owned}
	case same(m.mine, m.base):
		return step{Change: did(Updated, ""), write: m.theirs, owned: true}
	case force:
		return step{Change: did(Updated, "your version is in the trash"), trash: m.mine, write: m.theirs, owned: true}
	case !m.owned:
		return step{Change: did(Skipped, "you have a memory of that name; --force replaces it")}
	case same(m.theirs, m.base):
		return step{Change: did(Skipped, "your edits stay"), owned: true}
	}
	if merged, ok := merge.Three(m.base, m.mine, m.theirs); ok && m.base != nil {
		return step{Change: did(Merged, "with your edits"), write: merged, owned: true}
	}
	return step{Change: did(Conflict, "your text stays; chi bundle diff compares, and --force takes the bundle's"), owned: true}
}

// base returns the version that the user's copy of an owned memory grew from,
// or nil if that is lost.
func (s slot) base(rec *record, name string) []byte {
	path := name
	if older := baseFolder + "/" + name; rec.Files[older] != "" && (rec.Pending != nil || rec.Memories[name].Conflict) {
		path = older
	}
	data, _ := s.reader(rec)(path, maxMemoryBytes)
	return data
}

// userMemory returns the user's copy, or nil if there is none.
func (s slot) userMemory(name string) ([]byte, error) {
	data, err := disk.Read(filepath.Join(s.memories, name), tree.MaxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// planMemories works out the way from what rec owns to theirs, by name.
func (r Registry) planMemories(s slot, rec *record, theirs map[string][]byte, force bool) ([]step, error) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(theirs)), maps.Keys(rec.Memories))
	if len(names) == 0 {
		return nil, nil
	}
	slices.Sort(names)
	rivals, err := r.memoryOwners(s)
	if err != nil {
		return nil, err
	}
	var steps []step
	for _, name := range slices.Compact(names) {
		m := memory{name: name, theirs: theirs[name]}
		if _, m.owned = rec.Memories[name]; m.owned {
			m.base = s.base(rec, name)
		} else {
			m.rival = rivals[strings.ToLower(name)]
		}
		if m.mine, err = s.userMemory(name); err != nil {
			return nil, err
		}
		if rec.Pending != nil && m.mine != nil && rec.Pending.Results[name] == hashOf(m.mine) {
			m.base, m.owned = m.theirs, true // written just before a kill
		}
		steps = append(steps, m.decide(force))
	}
	return steps, nil
}

// memoryOwners maps the memories, in lower case, that the scope's other bundles wrote to those bundles.
func (r Registry) memoryOwners(s slot) (map[string]string, error) {
	names, err := r.names(s.scope)
	owners := map[string]string{}
	for _, name := range names {
		if rec, _ := r.slot(s.scope, name).read(); rec != nil && name != s.name {
			for memory := range rec.Memories {
				owners[strings.ToLower(memory)] = name
			}
		}
	}
	return owners, err
}
