package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Bundle is the part of a bundle's grant that its programs are held to.
type Bundle struct {
	// Dir is the bundle's own folder, or "".
	Dir string
	// Read and Write are absolute globs over resolved paths. A plain path, or one
	// that ends in /**, stands for a whole folder. Any other stands for the files that match it now.
	Read, Write []string
	// Code lists the folders of other bundles that lie outside chi's own.
	Code []string
	// Loopback opens all of loopback, and Ports only those ports.
	Loopback bool
	Ports    []uint16
}

// ForBundle returns the policy of a bundle's programs. Of the user's settings,
// only those that take something away count. It looks at the disk, and changes nothing.
func ForBundle(place Place, settings Settings, bundle Bundle) Policy {
	p := place.base(settings)
	p.Loopback, p.Ports = bundle.Loopback, slices.Clone(bundle.Ports)

	barred := slices.Concat(place.ownFolders(), resolveAll(place.expand(settings.Hide)))
	granted := func(globs []string) []string {
		return slices.DeleteFunc(matches(globs), func(path string) bool { return longest(path, barred) > 0 })
	}
	read, write := granted(bundle.Read), granted(bundle.Write)
	system := slices.DeleteFunc(place.system(), func(path string) bool { return longest(path, p.Hide) > 0 })
	p.reveal(place, settings, slices.Concat(read, write))
	own := resolveAll([]string{bundle.Dir})
	p.Read = slices.Concat(system, place.projectFolders(), own, read)
	if settings.ReadOnly {
		p.Read = append(p.Read, write...)
		return p
	}

	// What is written to these would run with the user's full rights, or another bundle's.
	code := slices.Concat(own, resolveAll(bundle.Code))
	if git := place.Project.GitDir; git != "" {
		code = append(code, git+"/hooks", git+"/config", git+"/config.worktree", git+"/commondir")
	}
	p.keep(code...)
	p.Write = append(p.Write, slices.DeleteFunc(write, func(path string) bool { return longest(path, code) > 0 })...)
	return p
}

// matches turns globs into paths, since the kernel knows only files and whole folders.
func matches(globs []string) (paths []string) {
	for _, glob := range globs {
		whole := strings.TrimSuffix(glob, "/**")
		// SplitPattern stops at the first wildcard, and takes the escapes out of what comes before.
		if base, rest := doublestar.SplitPattern(whole + "/*"); rest == "*" {
			paths = append(paths, filepath.Clean(base))
			continue
		}
		options := []doublestar.GlobOption{doublestar.WithNoFollow()}
		if whole == glob {
			options = append(options, doublestar.WithFilesOnly())
		}
		found, _ := doublestar.FilepathGlob(whole, options...) // a bad glob matches nothing
		paths = append(paths, found...)
	}
	return paths
}
