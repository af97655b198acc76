package disk

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// maxSocketPath is the shorter of the limits on Linux and macOS.
const maxSocketPath = 103

// AtSocket calls use with an address for the Unix socket at path, however long
// that is. The address lasts only for the call.
func AtSocket(path string, use func(*net.UnixAddr) error) error {
	if len(path) <= maxSocketPath {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	alias := fmt.Sprint("/proc/self/fd/", dir.Fd())
	if _, err := os.Stat(alias); err != nil {
		short, err := os.MkdirTemp("/tmp", "chi-") // $TMPDIR may be too long as well
		if err == nil {
			defer os.RemoveAll(short)
			alias = filepath.Join(short, "s")
			err = os.Symlink(dir.Name(), alias)
		}
		if err != nil {
			return fmt.Errorf("make a short name for %s: %v", path, err) //nolint:errorlint // its ENOENT is not the socket's
		}
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(alias, filepath.Base(path))})
}
