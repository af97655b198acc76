package script

import (
	"errors"

	"golang.org/x/sys/unix"

	"chi/engine/hint"
)

// CheckFilter returns an error if script hosts run without their seccomp filter on this machine.
func CheckFilter() error {
	// A kernel that takes filters gets as far as reading this one, which is missing.
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, 0); errno == unix.ENOSYS || errno == unix.EINVAL {
		return hint.With(errors.New("this kernel takes no seccomp filter, so a script that broke out of its interpreter would have your rights"),
			"install only bundles that you trust, or pass --no-bundles; chi doctor says more")
	}
	return nil
}
