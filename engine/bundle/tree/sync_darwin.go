package tree

import (
	"os"
	"syscall"
)

// syncMany hands the files to the drive. File.Sync, which also empties the
// drive's cache and is slow for that, must follow once.
func syncMany(_ *os.File, paths []string) error {
	return syncEach(paths, func(file *os.File) error { return os.NewSyscallError("fsync", syscall.Fsync(int(file.Fd()))) })
}
