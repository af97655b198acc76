package grant

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/hostname"
)

// maxWalk bounds the search for what one glob matches. What lies beyond stays closed.
const maxWalk = 50_000

// Programs is what a bundle's programs may reach, beyond the system's own files.
// The paths are resolved, and a folder stands for all below it.
type Programs struct {
	Read, Write []string
	Hosts       []hostname.Host
}

// Unconfined reports whether argv runs outside the sandbox. Only an entry of run can say so, never shell alone.
func (g *Grant) Unconfined(argv []string) bool {
	return g.asked.Unconfined && slices.ContainsFunc(g.run.values, func(prefix []string) bool { return hasPrefix(argv, prefix) })
}

// Programs turns the globs into paths, as the disk is now. The kernel knows only
// whole folders and existing files, so a glob such as docs/*.md gives the files
// that match, and a folder that may be written is made if it is missing.
func (g *Grant) Programs() Programs {
	programs := Programs{Hosts: slices.Clone(g.net.values)}
	if root, err := g.place.value(projectKey); err == nil {
		programs.Read = append(programs.Read, root)
	}
	if own := g.fences().own; own != "" {
		programs.Read = append(programs.Read, own)
	}
	for _, entry := range g.read().values {
		if !g.place.inProject(entry.base) {
			programs.Read = append(programs.Read, slices.DeleteFunc(entry.paths(), g.fences().hides)...)
		}
	}
	closed := func(path string) bool {
		return namesGit(path) || g.fences().hides(path) || slices.ContainsFunc(g.fences().code, func(dir string) bool { return fspath.Within(dir, path) })
	}
	for _, entry := range g.write().values {
		if entry.pattern == "**" && fspath.Resolve(entry.base) == entry.base && !closed(entry.base) {
			_ = os.MkdirAll(entry.base, disk.DirMode) // if it cannot be made, the program says so
		}
		programs.Write = append(programs.Write, slices.DeleteFunc(entry.paths(), closed)...)
	}
	return programs
}

// paths returns the files that g matches, and the folders that it matches with all below them. It follows no link.
func (g glob) paths() (paths []string) {
	if fspath.Resolve(g.base) != g.base {
		return nil
	}
	above, whole := strings.CutSuffix("/"+g.pattern, "/**")
	folders, steps := glob{g.base, strings.TrimPrefix(above, "/")}, 0
	_ = filepath.WalkDir(g.base, func(path string, entry fs.DirEntry, err error) error {
		switch steps++; {
		case steps > maxWalk:
			return fs.SkipAll
		case err != nil, entry.Type()&fs.ModeSymlink != 0:
		case !entry.IsDir():
			if g.matches(path) {
				paths = append(paths, path)
			}
		case whole && folders.matches(path):
			paths = append(paths, path)
			return fs.SkipDir
		case entry.Name() == ".git" || !g.mayMatchBelow(path):
			return fs.SkipDir
		}
		return nil
	})
	return paths
}

// RefusedHost is the error for a program that was kept from host.
func (g *Grant) RefusedHost(host hostname.Host) error {
	if !host.IsLoopback() {
		host.Port = 0
	}
	return g.net.refuse("net", host.String())
}

// RefusedPath is the error for a program that was kept from reading or writing a resolved path.
func (g *Grant) RefusedPath(path string, write bool) error {
	if g.fences().hides(path) {
		return never("chi's own config and state are out of every bundle's reach")
	}
	suffix := ""
	if _, err := os.Lstat(path); write && err != nil {
		path = filepath.Dir(path) // a new file needs its folder
	}
	if isFolder(path) {
		suffix = "/**"
	}
	if write {
		return g.write().refuse("write", g.entryFor(path, suffix))
	}
	return g.read().refuse("read", g.entryFor(path, suffix))
}
