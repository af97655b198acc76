package memory

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"chi/engine/hint"
	"chi/engine/plain"
)

const maxNameBytes = 128

// target returns the file that a write to name changes, which need not exist.
// Without a scope, that is the one which memory_read shows, or a new one in the project.
func (l *Library) target(c *catalog, name, scopeName, modelKey string) (*entry, error) {
	key := keyOf(name)
	baseKey, forModel, dotted := splitOverlay(key)
	if l.muted[key] || dotted && l.muted[baseKey] {
		return nil, hint.With(fmt.Errorf("the name %q cannot be used in this session", name), "choose another name")
	}
	current := c.memories[key]
	if current != nil && !current.source.isScope() {
		return nil, hint.With(fmt.Errorf("%q is a %s, which memory_write does not change", name, current.source), "choose another name")
	}
	if base := c.memories[baseKey]; current == nil && dotted && base != nil {
		if forModel != modelKey {
			return nil, hint.With(fmt.Errorf("%q would be an overlay of %q for a model named %q", name, base.name, forModel),
				"use %q, or %q for an overlay under this model", base.name+"-"+forModel, base.name+"."+modelKey)
		}
		current = cmp.Or(base.overlays[forModel], base)
	}

	scope := project
	if scopeName == "system" || scopeName == "" && current != nil && current.source == system {
		scope = system
	}
	if existing := c.files[place{scope, key}]; existing != nil {
		return existing, nil
	}
	if !isName(name) {
		return nil, hint.With(fmt.Errorf("%q cannot name a memory", plain.Clip(name, maxNameBytes)),
			"use up to %d letters, digits, -, _ and ., starting with a letter or digit", maxNameBytes)
	}
	return &entry{name: name, key: key, source: scope, path: filepath.Join(l.folder(scope), name+".md")}, nil
}

// isName reports whether a new memory may have the name. No such name leads out of a folder.
func isName(name string) bool {
	for i, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !unicode.IsMark(r) && !strings.ContainsRune("-_.", r)) {
			return false
		}
	}
	return name != "" && len(name) <= maxNameBytes
}

// bearings tells how the file e, once written, stands to the other memories.
func (c *catalog) bearings(e *entry) []string {
	var notes []string
	if baseKey, _, dotted := splitOverlay(e.key); dotted && c.memories[baseKey] != nil {
		notes = append(notes, fmt.Sprintf("It is appended to %q under this model only.", c.memories[baseKey].name))
	}
	switch {
	case e.source == project && c.files[place{system, e.key}] != nil:
		notes = append(notes, "In this project it hides the system memory of that name.")
	case e.source == system && c.files[place{project, e.key}] != nil:
		notes = append(notes, "In this project, the project memory of that name hides it.")
	}
	for key, other := range c.memories {
		if baseKey, _, dotted := splitOverlay(key); dotted && baseKey == e.key && other.source.isScope() && c.memories[e.key] == nil {
			notes = append(notes, fmt.Sprintf("%q now counts as its overlay, and leaves the index: tell the user, who can rename it.", other.name))
		}
	}
	slices.Sort(notes)
	return notes
}
