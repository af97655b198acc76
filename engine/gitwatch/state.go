package gitwatch

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"time"

	"chi/engine/disk"

	"golang.org/x/sys/unix"
)

// maxFileBytes is the size of the largest file of which a copy is held.
const maxFileBytes = 16 << 20

// A state is the watched files that exist, by path.
type state map[string]*file

// A kind says what a file is to git.
type kind string

const (
	hook     kind = "hook"
	settings kind = "settings"
	pointer  kind = "pointer" // a .git or commondir file, which names a git folder
	link     kind = "link"    // a symbolic link, in the place of any of these or of a folder
	opaque   kind = "opaque"  // too large, unreadable or not a regular file
)

// A file is one watched file as it was seen. It is never changed.
type file struct {
	Kind kind        `json:"kind"`
	Mode fs.FileMode `json:"mode"`
	// Data is the content, a link's target, or an opaque file's stamp.
	Data []byte `json:"data"`
	// GitDir is the git folder that it is in, if any. It may go together with that folder.
	GitDir string `json:"git_dir,omitempty"`
}

// equal ignores the permissions that do not decide whether a file runs. Either file may be nil.
func (f *file) equal(other *file) bool {
	if f == nil || other == nil {
		return f == other
	}
	return f.Kind == other.Kind && bytes.Equal(f.Data, other.Data) && (f.Kind != hook || f.Mode&0o100 == other.Mode&0o100)
}

// readFile returns nil if there is nothing at path, or a folder.
func readFile(path string, as kind, gitDir string) *file {
	info, err := os.Lstat(path)
	if err != nil || info.IsDir() {
		return nil
	}
	f := &file{Kind: as, Mode: info.Mode().Perm(), GitDir: gitDir}
	if info.Mode().Type() == fs.ModeSymlink {
		var target string
		target, err = os.Readlink(path)
		f.Kind, f.Data = link, []byte(target)
	} else {
		f.Data, err = disk.Read(path, maxFileBytes)
	}
	if err != nil {
		f.Kind, f.Data = opaque, fmt.Append(nil, stampOf(path))
	}
	return f
}

// A stamp changes whenever its file does: no program can set the time of a change. It is zero for no file.
type stamp struct {
	inode   uint64
	mode    uint32
	size    int64
	changed unix.Timespec
}

func stampOf(path string) stamp {
	var status unix.Stat_t
	if unix.Lstat(path, &status) != nil {
		return stamp{}
	}
	return stamp{status.Ino, uint32(status.Mode), status.Size, status.Ctim} //nolint:unconvert // it is narrower on macOS
}

func (s stamp) is(fileType uint32) bool { return s.mode&unix.S_IFMT == fileType }

// identity leaves out what changes with a folder's content.
func (s stamp) identity() stamp { return stamp{inode: s.inode, mode: s.mode} }

// settled reports whether a further change would get another time. File
// systems count in ticks of some milliseconds, and a few in seconds.
func (s stamp) settled() bool {
	tick := 20 * time.Millisecond
	if s.changed.Nsec == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(s.changed.Unix())) > tick
}

// Stamps tell whether a scan would find what the last one did. The zero value says no.
type stamps struct {
	// whole has the files and listed folders, and passed the folders that only lead to them.
	whole, passed map[string]stamp
	settled       bool
}

func (s stamps) hold() bool {
	if !s.settled {
		return false
	}
	for path, old := range s.whole {
		if stampOf(path) != old {
			return false
		}
	}
	for path, old := range s.passed {
		if stampOf(path).identity() != old {
			return false
		}
	}
	return true
}
