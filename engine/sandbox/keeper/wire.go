package keeper

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"chi/engine/hint"
	"chi/engine/proc"
	"chi/engine/sandbox"
)

// maxFiles bounds the descriptors of one request.
const maxFiles = 32

// A request asks for a probe or a program. It holds bytes, since JSON would mend text that is not UTF-8.
type request struct {
	Probe     bool
	Census    bool // asks whether anything still runs
	Path, Dir []byte
	Argv, Env [][]byte
	Policy    json.RawMessage `json:",omitempty"`
}

// An answer tells of a probe, a start or an end.
type answer struct {
	Support sandbox.Support   `json:",omitzero"`
	Leader  proc.Identity     `json:",omitzero"`
	Exit    proc.Exit         `json:",omitzero"`
	Refused []sandbox.Refusal `json:",omitempty"`

	Busy bool `json:",omitempty"`

	Errno       syscall.Errno `json:",omitempty"` // of a failed exec
	Error, Hint string        `json:",omitempty"`
}

func failure(err error) answer {
	if errno, ok := err.(syscall.Errno); ok { //nolint:errorlint // a wrapped one is the sandbox's failure, not the program's
		return answer{Errno: errno}
	}
	return answer{Error: err.Error(), Hint: cmp.Or(hint.Of(err), "chi doctor shows what this machine enforces")}
}

func (a answer) err() error {
	switch {
	case a.Errno != 0:
		return a.Errno
	case a.Error != "":
		return hint.With(errors.New(a.Error), "%s", a.Hint)
	}
	return nil
}

// A channel carries one request and its answers.
type channel struct {
	net.Conn
	decoder *json.Decoder
}

func (c *channel) send(message any) error    { return json.NewEncoder(c).Encode(message) }
func (c *channel) receive(message any) error { return c.decoder.Decode(message) }

func socketPair() (ours *net.UnixConn, theirs *os.File, _ error) {
	syscall.ForkLock.RLock() // macOS cannot make them close-on-exec in one step
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs = os.NewFile(uintptr(pair[1]), "socket")
	if ours, err = asConn(os.NewFile(uintptr(pair[0]), "socket")); err != nil {
		theirs.Close()
	}
	return ours, theirs, err
}

// asConn takes over file.
func asConn(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if conn, ok := conn.(*net.UnixConn); ok {
		return conn, nil
	}
	return nil, cmp.Or[error](err, unix.ENOTSOCK)
}

func sendFiles(conn *net.UnixConn, files []*os.File) error {
	var descriptors []int
	for _, file := range files {
		descriptors = append(descriptors, int(file.Fd()))
	}
	_, _, err := conn.WriteMsgUnix([]byte{0}, unix.UnixRights(descriptors...), nil)
	runtime.KeepAlive(files)
	return err
}

// receiveFiles returns none, and no error, if the process has no room for them.
func receiveFiles(conn *net.UnixConn) (files []*os.File, _ error) {
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	n, size, flags, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if n <= 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size]) // the kernel wrote them
	for _, message := range messages {
		descriptors, _ := unix.ParseUnixRights(&message)
		for _, descriptor := range descriptors {
			files = append(files, os.NewFile(uintptr(descriptor), "received"))
		}
	}
	if flags&unix.MSG_CTRUNC != 0 {
		closeAll(files)
		return nil, nil
	}
	return files, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func toBytes(texts []string) (list [][]byte) {
	for _, text := range texts {
		list = append(list, []byte(text))
	}
	return list
}

func toStrings(list [][]byte) (texts []string) {
	for _, text := range list {
		texts = append(texts, string(text))
	}
	return texts
}
