package terminal

import "golang.org/x/sys/unix"

func discardTyped(fd int) { _ = unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }
