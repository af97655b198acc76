// Package gitconfig reads the git settings that decide what a git command runs,
// without running git.
package gitconfig

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/fspath"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 4 << 20

// maxFiles bounds the includes, which may form a cycle.
const maxFiles = 256

// Settings are what git may find in its files.
type Settings struct {
	// Values has the values that each Entry.Key may have. There are several if
	// includeIf gives some, since every condition is taken to be possible.
	Values map[string][]string
	// Included are the files that others include.
	Included []string
	// Incomplete is true if a file was too large, malformed or one too many.
	Incomplete bool
}

// Value returns the first value that a key may have, or "".
func (s Settings) Value(key string) string { return cmp.Or(s.Values[key]...) }

// UserFiles returns the files of settings that hold in every repository, weakest first.
func UserFiles(dirs config.Dirs) []string {
	files := []string{"/etc/gitconfig"}
	for _, dirs := range dirs.All() {
		files = append(files, filepath.Join(filepath.Dir(dirs.Config), "git", "config"))
	}
	if dirs.Home != "" {
		files = append(files, filepath.Join(dirs.Home, ".gitconfig"))
	}
	return files
}

// Load returns the user's settings with those of the project over them. more
// are further files that git may read.
func Load(dirs config.Dirs, project config.Project, more ...string) Settings {
	r := reader{home: dirs.Home, Settings: Settings{Values: map[string][]string{}}}
	for _, file := range UserFiles(dirs) {
		r.read(file, true)
	}
	if project.GitDir != "" {
		r.read(filepath.Join(project.GitDir, "config"), true)
		r.read(filepath.Join(project.OwnGitDir(), "config.worktree"), false)
	}
	for _, file := range more {
		r.read(file, false)
	}
	return r.Settings
}

type reader struct {
	Settings
	home string
}

// read adds a file's settings. Those of a file that is certain to be read replace earlier ones.
func (r *reader) read(path string, certain bool) {
	data, err := disk.Read(path, MaxBytes)
	entries, malformed := Parse(string(data))
	r.Incomplete = r.Incomplete || malformed != nil || errors.Is(err, disk.ErrTooLarge)
	for _, entry := range entries {
		switch key := entry.Key(); {
		case entry.Includes() && len(r.Included) == maxFiles:
			r.Incomplete = true
		case entry.Includes():
			file := fspath.Abs(entry.Value, filepath.Dir(path), r.home)
			r.Included = append(r.Included, file)
			r.read(file, certain && entry.Section == "include")
		case certain:
			r.Values[key] = []string{entry.Value}
		case !slices.Contains(r.Values[key], entry.Value):
			r.Values[key] = append(r.Values[key], entry.Value)
		}
	}
}
