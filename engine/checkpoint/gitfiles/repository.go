package gitfiles

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/guard/gitconfig"
)

const maxIndexBytes = 1 << 30

// A Repository is one work tree, as it was when first asked. It is safe for concurrent use.
type Repository struct {
	// Excludes are the rules that lie below every .gitignore.
	Excludes *Rules
	base     string
	tracked  func() []string
}

// Open reads the repository whose work tree is root, which a scan knows as base.
// If there is none, it tracks nothing, and has only the user's own excludes.
func Open(dirs config.Dirs, root, base string) *Repository {
	own, common := gitDirs(root)
	settings := gitconfig.Load(dirs, config.Project{RepoRoot: root, GitDir: common})
	global := cmp.Or(settings.Value("core.excludesfile"), filepath.Join(filepath.Dir(dirs.Config), "git", "ignore"))
	r := &Repository{base: base, tracked: func() []string { return nil }}
	r.Excludes = r.Excludes.With(fspath.Abs(global, root, dirs.Home), base)
	if own != "" {
		r.Excludes = r.Excludes.With(filepath.Join(common, "info", "exclude"), base)
		r.tracked = sync.OnceValue(func() []string { return trackedPaths(own, settings.Value("extensions.objectformat")) })
	}
	return r
}

// gitDirs returns the git folder of the work tree at root, and the one that all its worktrees share.
func gitDirs(root string) (own, common string) {
	if common = config.FindProjectWithin(root, root).GitDir; common == "" {
		return "", ""
	}
	if target, linked := strings.CutPrefix(readLine(filepath.Join(root, ".git")), "gitdir: "); linked {
		return fspath.Abs(target, root, ""), common
	}
	return common, common
}

func readLine(path string) string {
	data, _ := disk.Read(path, fspath.MaxBytes)
	return strings.TrimSpace(string(data))
}

// Tracks reports whether git's index has path, or anything below it.
func (r *Repository) Tracks(path string) bool {
	tracked, path := r.tracked(), path[len(r.base):]
	if _, found := slices.BinarySearch(tracked, path); found {
		return true
	}
	next, _ := slices.BinarySearch(tracked, path+"/")
	return next < len(tracked) && strings.HasPrefix(tracked[next], path+"/")
}

// trackedPaths may name too many for a split index, whose shared parts it takes whole.
func trackedPaths(gitDir, objectFormat string) []string {
	hashBytes := 20
	if objectFormat == "sha256" {
		hashBytes = 32
	}
	shared, _ := filepath.Glob(filepath.Join(gitDir, "sharedindex.*"))
	var paths []string
	for _, file := range append(shared, filepath.Join(gitDir, "index")) {
		data, _ := disk.Read(file, maxIndexBytes)
		paths = appendIndexPaths(paths, data, hashBytes)
	}
	slices.Sort(paths)
	return paths
}

// appendIndexPaths reads versions 2 to 4 of gitformat-index, as far as data is sound.
func appendIndexPaths(paths []string, data []byte, hashBytes int) []string {
	const headerBytes, statBytes, extendedFlag = 12, 40, 0x4000
	if len(data) < headerBytes || string(data[:4]) != "DIRC" {
		return paths
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	data = data[headerBytes:]
	for previous := ""; count > 0; count-- {
		at := statBytes + hashBytes + 2
		if len(data) >= at && binary.BigEndian.Uint16(data[at-2:])&extendedFlag != 0 {
			at += 2
		}
		dropped := len(previous)
		if version == 4 { // a name begins with the one before, less this many bytes
			dropped = -1
			for more := true; more && at < len(data); at++ {
				dropped, more = (dropped+1)<<7|int(data[at]&0x7f), data[at]&0x80 != 0
			}
		}
		length := bytes.IndexByte(data[min(at, len(data)):], 0)
		if length < 0 || dropped < 0 || dropped > len(previous) {
			break
		}
		previous = previous[:len(previous)-dropped] + string(data[at:at+length])
		paths = append(paths, previous)
		if at += length + 1; version != 4 {
			at = (at + 7) &^ 7
		}
		data = data[min(at, len(data)):]
	}
	return paths
}

// Head returns the commit that is checked out in the work tree at root, or "" if that is not known.
func Head(root string) string {
	own, common := gitDirs(root)
	if own == "" {
		return ""
	}
	ref, symbolic := strings.CutPrefix(readLine(filepath.Join(own, "HEAD")), "ref: ")
	if !symbolic {
		return commitID(ref)
	}
	if loose := readLine(filepath.Join(common, ref)); loose != "" {
		return commitID(loose)
	}
	packed, _ := disk.Read(filepath.Join(common, "packed-refs"), maxIndexBytes)
	before, _, found := bytes.Cut(packed, []byte(" "+ref+"\n"))
	if !found {
		return ""
	}
	return commitID(string(before[bytes.LastIndexByte(before, '\n')+1:]))
}

func commitID(text string) string {
	if len(text) != 40 && len(text) != 64 || strings.Trim(text, "0123456789abcdef") != "" {
		return ""
	}
	return text
}
