//go:build amd64 || arm64

package confine

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A call is a system call that a confined thread waits in.
type call struct {
	listener int
	id       uint64
	thread   int
	number   int32
	args     [6]uint64
	times    timeFormat
	// result is what the call returns if it succeeds.
	result int
	held   []int // descriptors to close when it is judged
}

// int returns an argument that the kernel takes as an int.
func (c *call) int(n int) int { return int(int32(c.args[n])) }

// hold keeps a descriptor that was just opened for the call. It fails if the
// caller has died meanwhile, since its id may then have led to another process.
func (c *call) hold(descriptor int, err error) (int, error) {
	if err != nil {
		return -1, err
	}
	c.held = append(c.held, descriptor)
	id := c.id
	err = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&id))
	return descriptor, err
}

func (c *call) release() {
	for _, descriptor := range c.held {
		unix.Close(descriptor)
	}
}

// bytes copies what argument n points at.
func (c *call) bytes(n, size int) ([]byte, error) { return readMemory(c.thread, c.args[n], size) }

// text copies the string that argument n points at.
func (c *call) text(n int) (string, error) {
	const step = 256 // a page is a multiple of it, so no read goes past the string's last page
	var text []byte
	for address := c.args[n]; len(text) < unix.PathMax; {
		chunk, err := readMemory(c.thread, address, int(step-address%step))
		if err != nil {
			return "", err
		}
		if last, _, ended := bytes.Cut(chunk, []byte{0}); ended {
			return string(append(text, last...)), nil
		}
		text, address = append(text, chunk...), address+uint64(len(chunk))
	}
	return "", unix.ENAMETOOLONG
}

func readMemory(thread int, address uint64, size int) ([]byte, error) {
	data := make([]byte, size)
	if size == 0 {
		return data, nil
	}
	n, err := unix.ProcessVMReadv(thread, []unix.Iovec{{Base: &data[0], Len: uint64(size)}}, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	if err == nil && n < size {
		err = unix.EFAULT
	}
	return data, err
}

// borrow returns a copy of a thread's descriptor.
func borrow(thread, descriptor int) (int, error) {
	handle, err := unix.PidfdOpen(thread, 0)
	if err != nil { // only a process's first thread has a handle
		var process int
		if process, err = procField(thread, "status", "Tgid"); err == nil {
			handle, err = unix.PidfdOpen(process, 0)
		}
	}
	if err != nil {
		return -1, err
	}
	defer unix.Close(handle)
	return unix.PidfdGetfd(handle, descriptor, 0)
}

// give puts a copy of descriptor in the caller's table. how holds SECCOMP_ADDFD flags.
func (c *call) give(descriptor int, how uint32, number, openFlags int) error {
	request := struct { // struct seccomp_notif_addfd
		id                         uint64
		how, source, number, flags uint32
	}{c.id, how, uint32(descriptor), uint32(number), uint32(openFlags & unix.O_CLOEXEC)}
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}

// procField returns a number from a file of "name: value" lines below /proc/PID. One that starts with 0 is octal.
func procField(pid int, file, name string) (int, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	number, err := strconv.ParseInt(strings.TrimSpace(value), 0, 0)
	return int(number), err
}

// A file is an O_PATH descriptor that a call holds. It pins what was judged, whatever becomes of the path.
type file int

// self returns a path by which the helper reaches exactly this file.
func (f file) self() string { return "/proc/self/fd/" + strconv.Itoa(int(f)) }

// path returns where the file really is, or was until it was removed.
func (f file) path() (string, error) {
	path, err := os.Readlink(f.self())
	var status unix.Stat_t
	if former, marked := strings.CutSuffix(path, " (deleted)"); marked && (unix.Fstat(int(f), &status) != nil || status.Nlink == 0) {
		path = former
	}
	return path, err
}

// find opens what path leads to for the caller, from its descriptor dir. An empty path is dir itself.
//
// It follows none of /proc's links but those to the caller's own descriptors: the
// helper would reach its own files by them, or those of another mount namespace.
func (c *call) find(dir int, path string, flags int) (file, error) {
	for _, descriptors := range []string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"} {
		if rest, ok := strings.CutPrefix(path, descriptors); ok {
			first, rest, _ := strings.Cut(rest, "/")
			if number, err := strconv.Atoi(first); err == nil {
				dir, path = number, strings.TrimLeft(rest, "/")
			}
		}
	}
	from := unix.AT_FDCWD
	if !strings.HasPrefix(path, "/") {
		base := fmt.Sprintf("/proc/%d/fd/%d", c.thread, dir)
		if dir == unix.AT_FDCWD {
			base = fmt.Sprintf("/proc/%d/cwd", c.thread)
		}
		var err error
		if from, err = c.hold(unix.Open(base, unix.O_PATH|unix.O_CLOEXEC, 0)); err != nil {
			return -1, unix.EBADF
		}
		if path == "" {
			return file(from), nil
		}
	}
	how := unix.OpenHow{Flags: uint64(unix.O_PATH | unix.O_CLOEXEC | flags), Resolve: unix.RESOLVE_NO_MAGICLINKS}
	found, err := c.hold(unix.Openat2(from, path, &how))
	return file(found), err
}
