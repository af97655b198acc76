package tree

import (
	"sync"
	"time"
)

// A Difference is a path at which two trees differ. Before or After is nil where there is nothing.
type Difference struct {
	Path          string
	Before, After *Entry
}

// A Comparison is how a tree has changed.
type Comparison struct {
	// Differences can be put back. A folder comes before what it holds.
	Differences []Difference
	// Unrecorded are paths that have changed too, and cannot be put back.
	Unrecorded []string
}

// An identity stays with a file when it is renamed.
type identity struct {
	inode          uint64
	size, modified int64
}

func (e *Entry) identity() identity { return identity{e.Stat.Inode, e.Stat.Size, e.Stat.Modified} }

type comparer struct {
	Comparison
	// gone holds the unrecorded entries that are no longer where they were.
	gone map[identity]bool
	// recorded returns the inodes of what the earlier tree can put back.
	recorded func() map[uint64]bool
	began    time.Time
}

// Compare returns how the folder at root has changed, by work that began at that time.
func Compare(root string, before, after *Entry, began time.Time) Comparison {
	c := comparer{gone: map[identity]bool{}, began: began}
	c.recorded = sync.OnceValue(func() map[uint64]bool { return before.addInodes(map[uint64]bool{}) })
	c.entries(root, before, after)
	if len(c.gone) > 0 { // again, now that those can be known under a new name
		c.Comparison = Comparison{}
		c.entries(root, before, after)
	}
	return c.Comparison
}

func (c *comparer) entries(path string, before, after *Entry) {
	var old, current []Entry
	if before != nil {
		old = before.Entries
	}
	if after != nil {
		current = after.Entries
	}
	for len(old) > 0 || len(current) > 0 {
		switch {
		case len(current) == 0 || len(old) > 0 && old[0].Name < current[0].Name:
			c.entry(path, old[0].Name, &old[0], nil)
			old = old[1:]
		case len(old) == 0 || current[0].Name < old[0].Name:
			c.entry(path, current[0].Name, nil, &current[0])
			current = current[1:]
		default:
			c.entry(path, old[0].Name, &old[0], &current[0])
			old, current = old[1:], current[1:]
		}
	}
}

func (c *comparer) entry(dir, name string, before, after *Entry) {
	both := before != nil && after != nil
	same := both && before.Kind == after.Kind && before.Mode == after.Mode && before.Contents.Sum == after.Contents.Sum
	if same && before.Kind <= Link {
		return
	}
	path := dir + "/" + name
	switch {
	case before != nil && !before.Kind.Recorded():
		if before.Kind == Special || both && before.identity() == after.identity() {
			return
		}
		c.gone[before.identity()] = true
		if after == nil || before.Kind != Ignored { // builds change ignored files all day
			c.Unrecorded = append(c.Unrecorded, path)
		}
	case after != nil && !after.Kind.Recorded():
		if before != nil || after.Kind == TooLarge || after.Kind == Unreadable {
			c.Unrecorded = append(c.Unrecorded, path)
		}
	case name == gitName && both && before.Kind == Folder && after.Kind == Folder:
		// Undo moves no branch, so a nested repository counts only when it comes or goes.
	case name == gitName && (!before.whole() || !after.whole()):
		c.Unrecorded = append(c.Unrecorded, path)
	case before == nil && (c.gone[after.identity()] || c.wasMovedIn(path, after)):
		c.Unrecorded = append(c.Unrecorded, path) // to remove it would lose the only copy
	default:
		if !same {
			c.Differences = append(c.Differences, Difference{path, before, after})
		}
		c.entries(path, before, after)
	}
}

// wasMovedIn reports whether a new entry is older than the work, and came from where nothing is recorded.
func (c *comparer) wasMovedIn(path string, e *Entry) bool {
	born, links := birth(path)
	return !born.IsZero() && born.Before(c.began.Add(-clockTick)) && (links == 1 || e.Kind == Folder) && !c.recorded()[e.Stat.Inode]
}

func (e *Entry) addInodes(inodes map[uint64]bool) map[uint64]bool {
	if e.Kind.Recorded() {
		inodes[e.Stat.Inode] = true
	}
	for i := range e.Entries {
		e.Entries[i].addInodes(inodes)
	}
	return inodes
}

// whole reports whether every file below e is recorded. e may be nil.
func (e *Entry) whole() bool {
	if e == nil {
		return true
	}
	for i := range e.Entries {
		if !e.Entries[i].whole() {
			return false
		}
	}
	return e.Kind.Recorded() || e.Kind == Special
}
