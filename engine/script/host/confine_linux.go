//go:build amd64 || arm64

package host

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// minHeadroom leaves room for Go's allocator arenas under a small memory limit.
	minHeadroom = 512 << 20
	// threadRoom is for threads yet to start. Where cgo is linked, glibc reserves
	// a stack of 8 MiB and an arena of 64 MiB for each, and touches neither.
	threadRoom = 6 * 72 << 20
)

func confineOS(memoryBytes int) error {
	if err := limitAddressSpace(max(2*uint64(memoryBytes), minHeadroom) + threadRoom); err != nil {
		return fmt.Errorf("limit memory: %w", err)
	}
	if err := filterSystemCalls(); err != nil {
		return fmt.Errorf("install the seccomp filter: %w", err)
	}
	return nil
}

// limitAddressSpace stops one huge allocation, which the watchdog would see too
// late. It counts from the present size, since Go reserves much at start.
func limitAddressSpace(headroom uint64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	size, _, _ := strings.Cut(string(statm), " ")
	pages, err := strconv.ParseUint(size, 10, 64)
	var inherited unix.Rlimit
	if err = errors.Join(err, unix.Getrlimit(unix.RLIMIT_AS, &inherited)); err != nil {
		return err
	}
	limit := min(pages*uint64(os.Getpagesize())+headroom, inherited.Cur)
	return unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: limit, Max: limit})
}

func filterSystemCalls() error {
	// no_new_privs and the filter are set on one thread; TSYNC spreads both.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	filter := seccompFilter(os.Getpid())
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	switch {
	case errno == unix.ENOSYS || errno == unix.EINVAL:
		return nil // an emulator or a kernel without seccomp: confined as on macOS
	case errno != 0:
		return errno
	case thread != 0:
		return fmt.Errorf("thread %d could not take it", thread)
	}
	return nil
}

// seccompFilter allows what the Go runtime and pthread_create need to compute
// and to use open descriptors. Everything else fails with EPERM.
func seccompFilter(pid int) []unix.SockFilter {
	// Offsets in struct seccomp_data; both architectures are little-endian.
	const number, architecture, firstArgument = 0, 4, 16
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skipUnless := func(test uint16, value uint32, skip uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: skip}
	}
	answer := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	allow, deny := answer(unix.SECCOMP_RET_ALLOW), answer(unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM))

	native := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		native = unix.AUDIT_ARCH_AARCH64
	}
	filter := []unix.SockFilter{
		load(architecture),
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: native, Jt: 1},
		answer(unix.SECCOMP_RET_KILL_PROCESS),
		load(number),
	}
	for _, call := range []uint32{
		unix.SYS_FUTEX, unix.SYS_READ, unix.SYS_WRITE, unix.SYS_PREAD64, unix.SYS_CLOSE,
		unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_CREATE1, unix.SYS_EVENTFD2,
		unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_CLOCK_GETTIME, unix.SYS_GETTIMEOFDAY,
		unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_BRK,
		unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
		unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ,
		unix.SYS_GETPID, unix.SYS_GETTID, unix.SYS_GETRANDOM, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
	} {
		filter = append(filter, skipUnless(unix.BPF_JEQ, call, 1), allow)
	}
	return append(filter,
		// clone3 hides its flags from a filter; on ENOSYS the C library falls back to clone.
		skipUnless(unix.BPF_JEQ, unix.SYS_CLONE3, 1), answer(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS)),
		// Threads, but no processes.
		skipUnless(unix.BPF_JEQ, unix.SYS_CLONE, 4), load(firstArgument), skipUnless(unix.BPF_JSET, unix.CLONE_THREAD, 1), allow, deny,
		// Signals to itself, which Go preempts with, but to nobody else.
		skipUnless(unix.BPF_JEQ, unix.SYS_TGKILL, 3), load(firstArgument), skipUnless(unix.BPF_JEQ, uint32(pid), 1), allow,
		deny,
	)
}
