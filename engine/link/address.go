package link

import (
	"os"
	"path/filepath"
)

const socketName = "socket"

// maxSocketPath is the shorter of the limits on Linux and macOS.
const maxSocketPath = 103

// atSocket calls use with an address for the socket in dir. One that would be
// too long is reached through a private link, which lasts only for the call.
func atSocket(dir string, use func(address string) error) error {
	if address := filepath.Join(dir, socketName); len(address) <= maxSocketPath {
		return use(address)
	}
	short, err := os.MkdirTemp("/tmp", "chi-") // $TMPDIR may be too long as well
	if err != nil {
		return err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(dir, filepath.Join(short, "s")); err != nil {
		return err
	}
	return use(filepath.Join(short, "s", socketName))
}
