package host

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"chi/engine/script/wire"
)

// inspect makes harmless attempts at what confinement forbids, and returns a wire.Inspection.
func inspect() []byte {
	denied := func(fd int, err error) bool {
		if err == nil {
			_ = unix.Close(fd)
		}
		return errors.Is(err, unix.EPERM)
	}
	// Address space alone: no memory stands behind it.
	reserved, err := unix.Mmap(-1, 0, wire.InspectBytes, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err == nil {
		_ = unix.Munmap(reserved)
	}
	body, _ := json.Marshal(wire.Inspection{
		Pid:       os.Getpid(),
		Variables: len(slices.DeleteFunc(syscall.Environ(), func(variable string) bool { return variable == wire.HostEnvironment })),
		Open:      denied(unix.Open(os.DevNull, unix.O_RDONLY, 0)),
		Socket:    denied(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)),
		Reserve:   errors.Is(err, unix.ENOMEM),
	})
	return body
}
