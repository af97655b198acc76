// Package door is the one socket by which a session's sandbox is reached from its
// commands and tasks. Whoever knocks is not trusted: the session judges each request.
package door

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"chi/engine/disk"
)

// RelayedCommand is the first argument of a chi that acts for a confined command. The sandbox's mode and that command's arguments follow.
const RelayedCommand = "__relayed"

const maxRequestBytes = 8 << 20

// Path returns the socket of the session whose folder is dir.
func Path(dir string) string { return filepath.Join(dir, "sandbox.sock") }

// Handlers answer requests. Their ctx ends when the caller hangs up.
type Handlers struct {
	// Ask returns nil if command may connect to host.
	Ask func(ctx context.Context, command, host string) error
	// Chi runs chi with args on the caller's stdin, stdout and stderr.
	Chi func(ctx context.Context, args []string, stdio [3]*os.File) (status int, err error)
}

// A request asks about Host, or else runs Args.
type request struct {
	Command, Host string
	Args          [][]byte // JSON would mend an argument that is not UTF-8
}

type reply struct {
	Status int
	Error  string
}

// Open listens at path. The function that it returns closes the door, and waits for the handlers.
func Open(path string, handlers Handlers) (closeDoor func(), err error) {
	_ = os.Remove(path) // left by a crash
	var listener *net.UnixListener
	if err := disk.AtSocket(path, func(address *net.UnixAddr) (err error) {
		listener, err = net.ListenUnix("unix", address)
		return err
	}); err != nil {
		return nil, fmt.Errorf("open the sandbox's socket: %w", err)
	}
	listener.SetUnlinkOnClose(false)
	life, end := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			serving.Go(func() { handlers.serve(life, conn) })
		}
	})
	return func() {
		end()
		_ = listener.Close()
		serving.Wait()
		_ = os.Remove(path)
	}, nil
}

func (h Handlers) serve(life context.Context, conn *net.UnixConn) {
	ctx, hangUp := context.WithCancel(life)
	defer hangUp()
	context.AfterFunc(ctx, func() { conn.Close() })
	files := receiveFiles(conn)
	for _, file := range files {
		defer file.Close()
	}
	var asked request
	if json.NewDecoder(io.LimitReader(conn, maxRequestBytes)).Decode(&asked) != nil {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		hangUp()
	}()

	var answer reply
	err := errors.New("the request is not valid")
	if asked.Host != "" {
		err = h.Ask(ctx, asked.Command, asked.Host)
	} else if len(files) == 3 {
		var args []string
		for _, arg := range asked.Args {
			args = append(args, string(arg))
		}
		answer.Status, err = h.Chi(ctx, args, [3]*os.File(files))
	}
	if err != nil {
		answer.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(answer) // the caller may have left
}

// receiveFiles reads the byte that starts every request, and the descriptors that come with it.
func receiveFiles(conn *net.UnixConn) (files []*os.File) {
	control := make([]byte, syscall.CmsgSpace(3*4))
	_, size, _, _, _ := conn.ReadMsgUnix(make([]byte, 1), control)
	messages, _ := syscall.ParseSocketControlMessage(control[:max(size, 0)])
	for _, message := range messages {
		descriptors, _ := syscall.ParseUnixRights(&message)
		for _, fd := range descriptors {
			files = append(files, os.NewFile(uintptr(fd), "stdio"))
		}
	}
	return files
}

// ErrClosed means that no session is behind the door.
var ErrClosed = errors.New("its session is not running")

// Ask has the session at path decide whether command may connect to host.
func Ask(ctx context.Context, path, command, host string) error {
	_, err := knock(ctx, path, request{Command: command, Host: host}, nil)
	return err
}

// Chi has the session at path run chi with args on stdio, and returns the exit status.
func Chi(ctx context.Context, path string, args []string, stdio [3]*os.File) (int, error) {
	var asked request
	for _, arg := range args {
		asked.Args = append(asked.Args, []byte(arg))
	}
	return knock(ctx, path, asked, syscall.UnixRights(int(stdio[0].Fd()), int(stdio[1].Fd()), int(stdio[2].Fd())))
}

func knock(ctx context.Context, path string, asked request, control []byte) (int, error) {
	var conn *net.UnixConn
	if disk.AtSocket(path, func(address *net.UnixAddr) (err error) {
		conn, err = net.DialUnix("unix", nil, address)
		return err
	}) != nil {
		return 0, ErrClosed
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var answer reply
	if _, _, err := conn.WriteMsgUnix([]byte{0}, control, nil); err != nil {
		return 0, fmt.Errorf("reach the session: %w", err)
	}
	if json.NewEncoder(conn).Encode(asked) != nil || json.NewDecoder(conn).Decode(&answer) != nil {
		return 0, ErrClosed
	}
	if answer.Error != "" {
		return answer.Status, errors.New(answer.Error)
	}
	return answer.Status, nil
}
