package change

import (
	"os"
	"path/filepath"
	"syscall"
)

// aliases returns the paths that lead to another of the paths' files only because the disk ignores case, as macOS's
// do. After "mv Notes notes" nothing is at Notes, though it can be opened: an undo that thought so would delete the file.
func aliases(changes []Change) map[Path]bool {
	type file struct{ device, inode uint64 }
	names, seen := map[file][]Path{}, map[Path]bool{}
	for _, c := range changes {
		var info syscall.Stat_t
		if !seen[c.Path] && syscall.Lstat(string(c.Path), &info) == nil {
			key := file{uint64(info.Dev), info.Ino} //nolint:unconvert // it is narrower on macOS
			names[key], seen[c.Path] = append(names[key], c.Path), true
		}
	}
	found, listed := map[Path]bool{}, listings{}
	for _, paths := range names {
		for _, path := range paths {
			found[path] = len(paths) > 1 && !listed.spells(string(path), seen)
		}
	}
	return found
}

// listings holds the names in each folder, or nil for one that cannot be read.
type listings map[string]map[string]bool

// spells reports whether path, and each changed folder above it, is written as its own folder lists it.
func (l listings) spells(path string, changed map[Path]bool) bool {
	for dir := filepath.Dir(path); dir != path && changed[Path(path)]; path, dir = dir, filepath.Dir(dir) {
		if _, read := l[dir]; !read {
			l[dir] = namesIn(dir)
		}
		if l[dir] != nil && !l[dir][filepath.Base(path)] {
			return false
		}
	}
	return true
}

func namesIn(dir string) map[string]bool {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil
	}
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		names[entry.Name()] = true
	}
	return names
}
