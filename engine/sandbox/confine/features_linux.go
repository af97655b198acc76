//go:build amd64 || arm64

package confine

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"chi/engine/hint"
	"chi/engine/sandbox"
)

// The versions of Landlock's ABI that brought what the sandbox uses.
const (
	abiRefer    = 2  // Linux 5.19: files can move between folders
	abiTruncate = 3  // 6.2
	abiTCP      = 4  // 6.7
	abiDevices  = 5  // 6.10
	abiScopes   = 6  // 6.12: signals and abstract sockets
	abiUnix     = 9  // sockets with a path
	abiUDP      = 10 // datagrams
)

// knock is no signal, so kill fails with it, unless an outer sandbox of chi's answers.
const knock = 0x636869

// features are what the kernel offers. What Landlock lacks, the filter refuses or has the helper judge.
type features struct {
	abi int
	// nested is true inside a confined command, whose filter allows no second listener.
	nested bool
	// borrows is true if the helper may take a copy of a program's descriptor.
	borrows bool
}

func detect() (features, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case errno == unix.EOPNOTSUPP:
		return features{}, hint.With(errors.New("this kernel has Landlock turned off"), "add landlock to the kernel's lsm= boot parameter")
	case errno != 0:
		return features{}, hint.With(fmt.Errorf("this kernel or container offers no Landlock: %w", errno),
			"use Linux 5.19 or later with Landlock built in; a container must allow the landlock system calls")
	case abi < abiRefer:
		return features{}, hint.With(errors.New("this kernel's Landlock cannot let files move between folders"), "use Linux 5.19 or later")
	}
	return features{abi: int(abi), nested: unix.Kill(os.Getpid(), knock) == nil, borrows: true}, nil
}

// datagrams reports whether UDP can be held to loopback.
func (f features) datagrams() bool { return f.abi >= abiUDP && f.borrows }

func (f features) support() sandbox.Support {
	support := sandbox.Support{Mechanism: fmt.Sprintf("Landlock ABI %d and seccomp", f.abi)}
	note := func(applies bool, limit string) {
		if applies {
			support.Limits = append(support.Limits, limit)
		}
	}
	note(f.nested, "chi runs inside its own sandbox, so the outer one judges connections, signals and changes of mode.")
	note(f.abi < abiUnix, "Unix datagram sockets are refused.")
	note(!f.datagrams(), "UDP is refused, on loopback too.")
	note(!f.borrows, "pidfd_getfd is refused here, so a socket loses the options that were set before it connected.")
	return support
}
