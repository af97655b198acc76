package keeper

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"unsafe"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// play makes the system calls that no shell command does.
func play(act string, args []string) error {
	number, _ := strconv.Atoi(args[0])
	switch act {
	case "truncate":
		return unix.Truncate(args[0], 0)
	case "open-truncating":
		_, err := unix.Open(args[0], unix.O_RDONLY|unix.O_TRUNC, 0)
		return err
	case "set-attribute":
		return unix.Setxattr(args[0], "user.note", []byte("x"), 0)
	case "set-flags":
		file, err := unix.Open(args[0], unix.O_RDONLY, 0)
		return errors.Join(err, unix.IoctlSetPointerInt(file, unix.FS_IOC_SETFLAGS, 0))
	case "dial":
		conn, err := net.Dial(args[0], args[1])
		if err == nil {
			_, err = conn.Write([]byte("x"))
		}
		return err
	case "listen":
		_, err := net.Listen(args[0], args[1])
		return err
	case "serve":
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		_ = os.WriteFile(args[0], fmt.Appendln(nil, listener.Addr(), os.Getpid()), 0o600)
		return http.Serve(listener, http.NotFoundHandler())
	case "sendto", "sendmsg", "fast-open":
		return send(act, args[0])
	case "socket":
		kind, _ := strconv.Atoi(args[1])
		protocol, _ := strconv.Atoi(args[2])
		_, err := unix.Socket(number, kind, protocol)
		return err
	case "call":
		_, _, errno := unix.Syscall(uintptr(number), 0, 0, 0)
		return errno
	case "trace":
		return unix.PtraceSeize(number)
	case "read-memory":
		var data byte
		_, err := unix.ProcessVMReadv(number, []unix.Iovec{{Base: &data, Len: 1}}, []unix.RemoteIovec{{Len: 1}}, 0)
		return err
	case "tgkill":
		return unix.Tgkill(number, number, unix.SIGTERM)
	case "pidfd-kill":
		handle, err := unix.PidfdOpen(number, 0)
		return errors.Join(err, unix.PidfdSendSignal(handle, unix.SIGTERM, nil, 0))
	case "limit":
		return unix.Prlimit(number, unix.RLIMIT_CPU, &unix.Rlimit{}, nil)
	case "open-terminal":
		_, err := unix.Open(args[0], unix.O_RDWR|unix.O_NOCTTY, 0)
		return err
	case "terminal":
		terminal, err := pty.Start(exec.Command("sh", "-c", args[0]))
		if err == nil {
			_, err = terminal.Read(make([]byte, 1))
		}
		return err
	case "without":
		return execWithout(number, args[1:])
	}
	return errors.New("no such act")
}

func send(how, address string) error {
	var to unix.Sockaddr = &unix.SockaddrUnix{Name: address}
	family, kind, flags := unix.AF_UNIX, unix.SOCK_DGRAM, 0
	if host, err := net.ResolveUDPAddr("udp4", address); err == nil {
		family, to = unix.AF_INET, &unix.SockaddrInet4{Addr: [4]byte(host.IP.To4()), Port: host.Port}
	}
	if how == "fast-open" {
		kind, flags = unix.SOCK_STREAM, unix.MSG_FASTOPEN
	}
	socket, err := unix.Socket(family, kind, 0)
	switch {
	case err != nil:
		return err
	case how == "sendmsg":
		return unix.Sendmsg(socket, []byte("x"), nil, to, flags)
	}
	return unix.Sendto(socket, []byte("x"), flags, to)
}

// execWithout becomes argv on a kernel that seems to lack a system call.
func execWithout(call int, argv []string) error {
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(call), Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return unix.Exec(argv[0], argv, os.Environ())
}
