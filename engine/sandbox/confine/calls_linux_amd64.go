package confine

import "golang.org/x/sys/unix"

const nativeArchitecture = unix.AUDIT_ARCH_X86_64

// amd64 keeps older forms of the calls that take a path.

func oldMetadataCalls() []uint32 {
	return []uint32{unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}
}

func oldOpenCalls() []uint32 { return []uint32{unix.SYS_OPEN} }

func oldEntryCalls() []uint32 {
	return []uint32{unix.SYS_CREAT, unix.SYS_MKDIR, unix.SYS_RMDIR, unix.SYS_UNLINK, unix.SYS_SYMLINK, unix.SYS_LINK, unix.SYS_RENAME}
}

// modernize rewrites a call of an older form into the one that all architectures have.
func (c *call) modernize() {
	const here = 1<<64 + unix.AT_FDCWD
	as := func(number int32, args ...uint64) {
		c.number, c.args = number, [6]uint64{}
		copy(c.args[:], args)
	}
	switch a := c.args; c.number {
	case unix.SYS_CHMOD:
		as(unix.SYS_FCHMODAT, here, a[0], a[1])
	case unix.SYS_CHOWN:
		as(unix.SYS_FCHOWNAT, here, a[0], a[1], a[2])
	case unix.SYS_LCHOWN:
		as(unix.SYS_FCHOWNAT, here, a[0], a[1], a[2], unix.AT_SYMLINK_NOFOLLOW)
	case unix.SYS_UTIME:
		as(unix.SYS_UTIMENSAT, here, a[0], a[1])
		c.times = inSeconds
	case unix.SYS_UTIMES:
		as(unix.SYS_UTIMENSAT, here, a[0], a[1])
		c.times = inMicroseconds
	case unix.SYS_FUTIMESAT:
		as(unix.SYS_UTIMENSAT, a[0], a[1], a[2])
		c.times = inMicroseconds
	case unix.SYS_OPEN:
		as(unix.SYS_OPENAT, here, a[0], a[1], a[2])
	case unix.SYS_CREAT:
		as(unix.SYS_OPENAT, here, a[0], unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, a[1])
	case unix.SYS_MKDIR:
		as(unix.SYS_MKDIRAT, here, a[0], a[1])
	case unix.SYS_RMDIR:
		as(unix.SYS_UNLINKAT, here, a[0], unix.AT_REMOVEDIR)
	case unix.SYS_UNLINK:
		as(unix.SYS_UNLINKAT, here, a[0])
	case unix.SYS_SYMLINK:
		as(unix.SYS_SYMLINKAT, a[0], here, a[1])
	case unix.SYS_LINK:
		as(unix.SYS_LINKAT, here, a[0], here, a[1])
	case unix.SYS_RENAME:
		as(unix.SYS_RENAMEAT, here, a[0], here, a[1])
	}
}
