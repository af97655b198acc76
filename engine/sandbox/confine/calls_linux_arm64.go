package confine

import "golang.org/x/sys/unix"

const nativeArchitecture = unix.AUDIT_ARCH_AARCH64

// arm64 has only the newer forms of the calls that take a path.

func oldMetadataCalls() []uint32 { return nil }
func oldOpenCalls() []uint32     { return nil }
func oldEntryCalls() []uint32    { return nil }
func (c *call) modernize()       {}
