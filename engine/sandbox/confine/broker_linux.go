//go:build amd64 || arm64

package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"chi/engine/fspath"
)

// The broker does for a program what its policy allows and Landlock cannot
// express: work in the gaps of a ruleset, and opening its own pseudo-terminals.
// Whatever it is unsure of proceeds to Landlock, which allows less.

// An entry is a name in a folder that is held open. It need not exist.
type entry struct {
	dir int
	// name keeps a final slash, which some calls heed.
	name, path string
}

// entry finds the last element of path without following it.
func (c *call) entry(from int, path string) (entry, error) {
	folder, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" || name == "." || name == ".." {
		return entry{}, proceed
	}
	dir, err := c.find(from, folder, unix.O_DIRECTORY)
	if err != nil {
		return entry{}, proceed
	}
	where, err := dir.path()
	if err != nil {
		return entry{}, proceed
	}
	return entry{int(dir), path[len(folder):], filepath.Join(where, name)}, nil
}

// writableEntry is the entry in argument n and the one before, if the policy lets it be made, replaced or removed.
func (s *supervisor) writableEntry(c *call, n int) (entry, error) {
	path, err := c.text(n)
	if err != nil {
		return entry{}, proceed
	}
	e, err := c.entry(c.int(n-1), path)
	if err != nil || !s.policy.Writable(e.path) || len(below(e.path, slices.Concat(s.policy.Hide, s.policy.ReadOnly))) > 0 {
		return e, proceed
	}
	return e, nil
}

func (s *supervisor) inGap(path string) bool {
	return slices.ContainsFunc(s.gaps, func(gap string) bool { return fspath.Within(gap, path) })
}

// mode applies the caller's umask to argument n.
func (c *call) mode(n int) uint32 {
	umask, err := procField(c.thread, "status", "Umask")
	if err != nil {
		umask = 0o077
	}
	return uint32(c.int(n) & 0o7777 &^ umask)
}

func (s *supervisor) changeEntry(c *call) error {
	n := 1
	if c.number == unix.SYS_SYMLINKAT {
		n = 2
	}
	e, err := s.writableEntry(c, n)
	if err != nil || !s.inGap(e.path) {
		return proceed
	}
	switch c.number {
	case unix.SYS_MKDIRAT:
		return unix.Mkdirat(e.dir, e.name, c.mode(2))
	case unix.SYS_UNLINKAT:
		return unix.Unlinkat(e.dir, e.name, c.int(2))
	}
	target, err := c.text(0)
	if err != nil {
		return err
	}
	return unix.Symlinkat(target, e.dir, e.name)
}

func (s *supervisor) moveEntry(c *call) error {
	from, fromErr := s.writableEntry(c, 1)
	to, toErr := s.writableEntry(c, 3)
	switch {
	case fromErr != nil, toErr != nil, !s.inGap(from.path) && !s.inGap(to.path):
		return proceed
	case c.number == unix.SYS_RENAMEAT:
		return unix.Renameat(from.dir, from.name, to.dir, to.name)
	case c.number == unix.SYS_RENAMEAT2 && c.int(4)&unix.RENAME_WHITEOUT == 0:
		return unix.Renameat2(from.dir, from.name, to.dir, to.name, uint(c.int(4)))
	case c.number == unix.SYS_LINKAT && c.int(4)&^unix.AT_SYMLINK_FOLLOW == 0:
		// Never followed: it may lead to a hidden file by now.
		return unix.Linkat(from.dir, from.name, to.dir, to.name, 0)
	}
	return proceed
}

func (s *supervisor) open(c *call) error {
	path, err := c.text(1)
	flags := c.int(2)
	if err != nil || flags&unix.O_PATH != 0 {
		return proceed
	}
	var opened int
	if number, ok := strings.CutPrefix(path, "/dev/pts/"); ok && c.ownsTerminal(number) {
		opened, err = c.hold(unix.Open(path, flags|unix.O_NOCTTY|unix.O_CLOEXEC, 0))
	} else {
		opened, err = s.openInGap(c, path, flags)
	}
	if err == nil {
		err = c.give(opened, unix.SECCOMP_ADDFD_FLAG_SEND, 0, flags)
	}
	if err != nil {
		return err
	}
	return answered
}

func (s *supervisor) openInGap(c *call, path string, flags int) (int, error) {
	if len(s.gaps) == 0 || path == "" {
		return -1, proceed
	}
	exclusive := flags&(unix.O_CREAT|unix.O_EXCL) == unix.O_CREAT|unix.O_EXCL
	how := flags & unix.O_NOFOLLOW
	if exclusive {
		how = unix.O_NOFOLLOW
	}
	f, err := c.find(c.int(0), path, how)
	if errors.Is(err, unix.ENOENT) && flags&unix.O_CREAT != 0 {
		opened, createErr := s.create(c, path, flags)
		if exclusive || !errors.Is(createErr, unix.EEXIST) {
			return opened, createErr
		}
		f, err = c.find(c.int(0), path, how) // another process was first, or it is a link to nothing
	}
	var status unix.Stat_t
	if err != nil || exclusive || unix.Fstat(int(f), &status) != nil {
		return -1, proceed
	}
	if kind := status.Mode & unix.S_IFMT; kind != unix.S_IFREG && kind != unix.S_IFDIR {
		return -1, proceed // opening it could block, or do more than open it
	}
	if where, err := f.path(); err != nil || !s.inGap(where) || !s.policy.Writable(where) {
		return -1, proceed
	}
	var mode uint32
	if flags&unix.O_TMPFILE == unix.O_TMPFILE {
		mode = c.mode(3)
	}
	return c.hold(unix.Open(f.self(), flags&^(unix.O_CREAT|unix.O_NOFOLLOW)|unix.O_CLOEXEC, mode))
}

func (s *supervisor) create(c *call, path string, flags int) (int, error) {
	e, err := c.entry(c.int(0), path)
	if err != nil || !s.inGap(e.path) || !s.policy.Writable(e.path) {
		return -1, proceed
	}
	return c.hold(unix.Openat(e.dir, e.name, flags|unix.O_EXCL|unix.O_CLOEXEC, c.mode(3)))
}

// ownsTerminal reports whether the caller holds the other end of the pseudo-terminal with that number.
func (c *call) ownsTerminal(number string) bool {
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fdinfo", c.thread))
	return slices.ContainsFunc(descriptors, func(descriptor os.DirEntry) bool {
		index, err := procField(c.thread, "fdinfo/"+descriptor.Name(), "tty-index")
		return err == nil && strconv.Itoa(index) == number
	})
}
