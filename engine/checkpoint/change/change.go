// Package change keeps what files were before and after something changed them,
// shows the difference, and puts it back around the edits that came later.
package change

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"unicode/utf8"

	"chi/engine/checkpoint/pack"
	"chi/engine/checkpoint/tree"
)

// A Path is absolute, and passes through no link. It may hold any bytes.
type Path string

// MarshalText writes % and bytes that are not UTF-8 as %XX, since JSON would lose the latter.
func (p Path) MarshalText() ([]byte, error) {
	var text []byte
	for rest := string(p); rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		if r == '%' || r == utf8.RuneError && size == 1 {
			text = fmt.Appendf(text, "%%%02X", rest[0])
		} else {
			text = append(text, rest[:size]...)
		}
		rest = rest[size:]
	}
	return text, nil
}

// UnmarshalText is the inverse of MarshalText.
func (p *Path) UnmarshalText(text []byte) error {
	path, err := url.PathUnescape(string(text))
	*p = Path(path)
	return err
}

// A State is what is at a path. The zero State is nothing.
type State struct {
	Kind tree.Kind `json:"kind"`
	Mode uint32    `json:"mode"`
	// Pack is the number of the Store's pack that has Contents. Folders have none.
	Pack     int      `json:"pack,omitempty"`
	Contents pack.Ref `json:"contents,omitzero"`
}

// StateOf returns the state of an entry, which may be nil, with contents that are not stored yet.
func StateOf(entry *tree.Entry) State {
	if entry == nil {
		return State{}
	}
	return State{Kind: entry.Kind, Mode: entry.Mode, Contents: pack.Ref{Sum: entry.Contents.Sum}}
}

// Same reports whether two states are alike, wherever their contents are stored.
func (s State) Same(other State) bool {
	return s.Kind == other.Kind && s.Mode == other.Mode && s.Contents.Sum == other.Contents.Sum
}

func (s State) exists() bool      { return s.Kind != 0 }
func (s State) isFolder() bool    { return s.Kind == tree.Folder }
func (s State) hasContents() bool { return s.Kind == tree.File || s.Kind == tree.Link }

// A Change is one path going from one state to another.
type Change struct {
	Path   Path  `json:"path"`
	Before State `json:"before,omitzero"`
	After  State `json:"after,omitzero"`
}

// IsFile reports whether there is a file or link on either side, and not only a folder.
func (c Change) IsFile() bool { return c.Before.hasContents() || c.After.hasContents() }

// chains returns each path's changes in order, by path. Two are joined unless somebody
// else changed the path between them, and those that come to nothing are left out.
func chains(changes []Change) [][]Change {
	byPath := map[Path][]Change{}
	for _, next := range changes {
		chain := byPath[next.Path]
		if last := len(chain) - 1; last >= 0 && chain[last].After.Same(next.Before) {
			next.Before, chain = chain[last].Before, chain[:last]
		}
		if !next.Before.Same(next.After) {
			chain = append(chain, next)
		}
		if byPath[next.Path] = chain; len(chain) == 0 {
			delete(byPath, next.Path)
		}
	}
	var all [][]Change
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		all = append(all, byPath[path])
	}
	return all
}

// Any reports whether the changes, one after the other, come to anything.
func Any(changes []Change) bool { return len(chains(changes)) > 0 }
