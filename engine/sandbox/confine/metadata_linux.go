//go:build amd64 || arm64

package confine

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"

	"chi/engine/sandbox"
)

const maxAttribute = 1 << 16 // XATTR_SIZE_MAX

// A timeFormat is how a call gives a file's two times.
type timeFormat int

const (
	inNanoseconds timeFormat = iota
	inMicroseconds
	inSeconds
)

// changeMetadata makes the changes that Landlock does not cover, to writable files only.
func (s *supervisor) changeMetadata(c *call) error {
	f, next, err := c.subject()
	if err != nil {
		return err
	}
	var status unix.Stat_t
	path, err := f.path()
	if err == nil {
		err = unix.Fstat(int(f), &status)
	}
	if err != nil {
		return err
	}
	nameless := status.Nlink == 0 || strings.HasPrefix(path, "pipe:") || strings.HasPrefix(path, "socket:")
	switch {
	case s.policy.Writable(path):
	case c.number == unix.SYS_TRUNCATE:
		return unix.EACCES
	case !nameless:
		s.refused.Add(sandbox.Metadata, path)
		return unix.EPERM
	}

	switch c.number {
	case unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2:
		if status.Mode&unix.S_IFMT == unix.S_IFLNK {
			return unix.EOPNOTSUPP
		}
		return unix.Chmod(f.self(), uint32(c.args[next]))
	case unix.SYS_FCHOWN, unix.SYS_FCHOWNAT:
		return unix.Fchownat(int(f), "", c.int(next), c.int(next+1), unix.AT_EMPTY_PATH)
	case unix.SYS_UTIMENSAT:
		return c.setTimes(f, next)
	case unix.SYS_TRUNCATE:
		return unix.Truncate(f.self(), int64(c.args[next]))
	default:
		return c.changeAttribute(f, next)
	}
}

// subject finds the file that the call is about, and returns the number of the next argument.
func (c *call) subject() (_ file, next int, _ error) {
	dir, name, flags := c.int(0), 1, 0
	switch c.number {
	case unix.SYS_FCHMOD, unix.SYS_FCHOWN, unix.SYS_FSETXATTR, unix.SYS_FREMOVEXATTR:
		return c.descriptor(1)
	case unix.SYS_SETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_TRUNCATE:
		dir, name = unix.AT_FDCWD, 0
	case unix.SYS_LSETXATTR, unix.SYS_LREMOVEXATTR:
		dir, name, flags = unix.AT_FDCWD, 0, unix.AT_SYMLINK_NOFOLLOW
	case unix.SYS_FCHMODAT:
	case unix.SYS_FCHMODAT2:
		flags = c.int(3)
	case unix.SYS_FCHOWNAT:
		flags = c.int(4)
	case unix.SYS_UTIMENSAT:
		if flags = c.int(3); c.args[name] == 0 {
			return c.descriptor(2)
		}
	default:
		return -1, 0, unix.ENOSYS
	}
	path, err := c.text(name)
	switch {
	case err != nil:
		return -1, 0, err
	case flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0:
		return -1, 0, unix.EINVAL
	case path == "" && flags&unix.AT_EMPTY_PATH == 0:
		return -1, 0, unix.ENOENT
	}
	how := 0
	if flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how = unix.O_NOFOLLOW
	}
	f, err := c.find(dir, path, how)
	return f, name + 1, err
}

// descriptor is subject for a call whose first argument is an open file.
func (c *call) descriptor(next int) (file, int, error) {
	if c.int(0) < 0 {
		return -1, 0, unix.EBADF
	}
	f, err := c.find(c.int(0), "", 0)
	return f, next, err
}

func (c *call) setTimes(f file, n int) error {
	if c.args[n] == 0 {
		return unix.UtimesNanoAt(int(f), "", nil, unix.AT_EMPTY_PATH)
	}
	size := 16
	if c.times == inSeconds {
		size = 8
	}
	raw, err := c.bytes(n, 2*size)
	if err != nil {
		return err
	}
	times := make([]unix.Timespec, 2)
	for i := range times {
		if times[i].Sec = int64(binary.NativeEndian.Uint64(raw[i*size:])); c.times != inSeconds {
			times[i].Nsec = int64(binary.NativeEndian.Uint64(raw[i*size+8:]))
		}
		if c.times == inMicroseconds {
			times[i].Nsec *= 1000
		}
	}
	return unix.UtimesNanoAt(int(f), "", times, unix.AT_EMPTY_PATH)
}

func (c *call) changeAttribute(f file, n int) error {
	name, err := c.text(n)
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(name, "security."), strings.HasPrefix(name, "trusted."):
		return unix.EPERM // these take capabilities that the helper may have, and the caller has not
	case c.number == unix.SYS_REMOVEXATTR, c.number == unix.SYS_LREMOVEXATTR, c.number == unix.SYS_FREMOVEXATTR:
		return unix.Removexattr(f.self(), name)
	case c.args[n+2] > maxAttribute:
		return unix.E2BIG
	}
	value, err := c.bytes(n+1, c.int(n+2))
	if err != nil {
		return err
	}
	return unix.Setxattr(f.self(), name, value, c.int(n+3))
}
