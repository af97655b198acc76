package tree

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncMany syncs root's whole file system, in one trip to the disk.
func syncMany(root *os.File, _ []string) error {
	return os.NewSyscallError("syncfs", unix.Syncfs(int(root.Fd())))
}
