// Package tree records a folder: each file's mode and contents, with enough of its
// stat that an unchanged one need not be read again.
package tree

import (
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/checkpoint/pack"
)

// A Kind is what an entry is or, from Ignored on, why its contents were not recorded.
type Kind uint8

// The kinds.
const (
	File Kind = iota + 1
	Link
	Folder
	Ignored
	TooLarge
	Unreadable
	// Special is a pipe, socket or device.
	Special
)

// Recorded reports whether an entry of this kind can be put back.
func (k Kind) Recorded() bool { return k < Ignored }

// An Entry is a file, link or folder. Once a scan has returned it, it never changes.
type Entry struct {
	Name string
	Kind Kind
	// Mode holds the twelve permission bits.
	Mode uint32
	Stat Stat
	// Contents are a file's bytes, or a link's target.
	Contents pack.Ref
	// Entries are a folder's, by name.
	Entries []Entry
	// rules is the sum of the ignore rules that let a folder's entries in, or 0 if they must be judged again.
	rules uint64
}

// A Stat tells whether a file may have changed. Times are in nanoseconds.
type Stat struct {
	Inode                   uint64
	Size, Modified, Changed int64
	// Racy is true if the file was so new that it could change again within the same tick of the clock.
	Racy bool
}

// child returns the folder's entry of that name, or nil. e may be nil.
func (e *Entry) child(name string) *Entry {
	if e == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(e.Entries, name, func(c Entry, name string) int { return strings.Compare(c.Name, name) })
	if !found {
		return nil
	}
	return &e.Entries[i]
}

// childNear is child for an entry that is most likely at index i.
func (e *Entry) childNear(i int, name string) *Entry {
	if e != nil && i < len(e.Entries) && e.Entries[i].Name == name {
		return &e.Entries[i]
	}
	return e.child(name)
}

func (e *Entry) count() int {
	total := 1
	for i := range e.Entries {
		total += e.Entries[i].count()
	}
	return total
}

// Covers reports whether the tree knows what is at the relative path, even if that is nothing.
func (e *Entry) Covers(path string) bool {
	if !filepath.IsLocal(path) {
		return false
	}
	for name := range strings.SplitSeq(path, "/") {
		if e = e.child(name); e == nil {
			return true
		} else if !e.Kind.Recorded() {
			return false
		}
	}
	return true
}

// PackedBytes is how much of its pack the tree uses.
func (e *Entry) PackedBytes() int64 {
	total := e.Contents.Length
	for i := range e.Entries {
		total += e.Entries[i].PackedBytes()
	}
	return total
}

// Equal reports whether two trees would be saved alike.
func (e *Entry) Equal(other *Entry) bool {
	if e.Name != other.Name || e.Kind != other.Kind || e.Mode != other.Mode || e.Contents != other.Contents ||
		e.rules != other.rules || len(e.Entries) != len(other.Entries) || e.Kind <= Link && e.Stat != other.Stat {
		return false
	}
	for i := range e.Entries {
		if !e.Entries[i].Equal(&other.Entries[i]) {
			return false
		}
	}
	return true
}

// LeftOut returns the paths below e, which is at path, of what is too large or could not be read.
func (e *Entry) LeftOut(path string) (paths []string) {
	for i := range e.Entries {
		switch inner := &e.Entries[i]; {
		case inner.Kind == TooLarge || inner.Kind == Unreadable:
			paths = append(paths, path+"/"+inner.Name)
		case inner.Kind == Folder && inner.Name != gitName:
			paths = append(paths, inner.LeftOut(path+"/"+inner.Name)...)
		}
	}
	return paths
}
