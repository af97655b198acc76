package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/plain"
)

// defaultBundle is active from the first run, until the user uninstalls it.
const defaultBundle = "guardrails"

// ErrNotInstalled is wrapped by the error for a name that no bundle has.
var ErrNotInstalled = errors.New("not installed")

// A Registry is the installed bundles as one project sees them. Any number of
// processes may use the same folders at once.
type Registry struct {
	Dirs           config.Dirs
	Project        config.Project
	Shipped        fs.FS            // NAME/manifest.yml and so on; nil for none
	MaxSourceBytes int64            // of one module; 0 means 8 MiB
	Now            func() time.Time // needed only to change something
	Env            []string         // for git, and to find what a bundle needs on PATH
}

// Active returns the bundles that apply here, in name order, each verified.
// It writes only to finish an install that was killed, and to update a shipped
// bundle after chi itself was.
func (r Registry) Active() ([]Entry, error) {
	names := map[string]bool{defaultBundle: true}
	for _, scope := range []Scope{System, Project} {
		installed, err := r.names(scope)
		if err != nil {
			return nil, err
		}
		for _, name := range installed {
			names[name] = true
		}
	}
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if entry, ok := r.active(name); ok {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// Entry reads one of Active's entries again.
func (r Registry) Entry(name string) (Entry, error) {
	if IsName(name) {
		if entry, ok := r.active(name); ok {
			return entry, nil
		}
	}
	return Entry{}, notInstalled(name)
}

func notInstalled(name string) error {
	return hint.With(fmt.Errorf("bundle %q is %w", plain.Clip(name, 80), ErrNotInstalled), "chi bundle list shows those that are")
}

func (r Registry) active(name string) (Entry, bool) {
	if entry, ok := r.load(r.slot(Project, name)); ok {
		return entry, true
	}
	return r.load(r.slot(System, name))
}

func (r Registry) scopeDir(scope Scope) string {
	if scope == Project {
		return filepath.Join(r.Dirs.Bundles(), "projects", r.Project.Key())
	}
	return filepath.Join(r.Dirs.Bundles(), "system")
}

func (r Registry) slot(scope Scope, name string) slot {
	memories := r.Dirs.Memories()
	if scope == Project {
		memories = r.Dirs.ProjectMemories(r.Project)
	}
	return slot{name: name, scope: scope, dir: filepath.Join(r.scopeDir(scope), name), memories: memories}
}

// names lists the folders of a scope's bundles.
func (r Registry) names(scope Scope) ([]string, error) {
	entries, err := os.ReadDir(r.scopeDir(scope))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the installed bundles: %w", err)
	}
	var names []string
	for _, entry := range entries {
		if IsName(entry.Name()) && !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// ShippedNames lists the bundles that come with chi.
func (r Registry) ShippedNames() []string {
	if r.Shipped == nil {
		return nil
	}
	names, _ := fs.Glob(r.Shipped, "*/"+ManifestFile)
	for i, name := range names {
		names[i] = filepath.Dir(name)
	}
	return names
}

func (r Registry) ships(name string) bool {
	if r.Shipped == nil || !IsName(name) {
		return false
	}
	_, err := fs.Stat(r.Shipped, name+"/"+ManifestFile)
	return err == nil
}

// isDefault reports whether an empty slot stands for the default bundle.
func (r Registry) isDefault(s slot) bool {
	return s.scope == System && s.name == defaultBundle && r.ships(s.name)
}

// shellWord makes text safe to show, and to paste into a command.
func shellWord(text string) string {
	if text = plain.Visible(text); strings.Trim(text, letters+"/._-:@+") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
