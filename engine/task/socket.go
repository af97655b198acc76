package task

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"os"
	"syscall"
	"time"

	"chi/engine/disk"
)

// A request is what an observer may send to a supervisor.
type request struct {
	Kill KillKind `json:"kill"`
}

// listen makes the task's socket, and returns it for the supervisor to inherit.
func (f folder) listen() (socket *os.File, err error) {
	err = disk.AtSocket(f.file(socketName), func(address *net.UnixAddr) error {
		listener, err := net.ListenUnix("unix", address)
		if err != nil {
			return err
		}
		defer listener.Close()
		listener.SetUnlinkOnClose(false)
		socket, err = listener.File()
		return err
	})
	return socket, err
}

// connect returns a link to the supervisor, or nil if that is certainly gone.
func (f folder) connect() (*link, error) {
	var conn *net.UnixConn
	err := disk.AtSocket(f.file(socketName), func(address *net.UnixAddr) (err error) {
		conn, err = net.DialUnix("unix", nil, address)
		return err
	})
	switch {
	case err == nil:
		return &link{conn}, nil
	case errors.Is(err, syscall.ENOENT), errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, syscall.ENOTSOCK), errors.Is(err, syscall.ECONNRESET):
		return nil, nil
	}
	return nil, fmt.Errorf("reach task %s: %w", f.id(), err)
}

// A link is an observer's connection to a supervisor. One goroutine may read
// it while others kill or close.
type link struct{ net.Conn }

// reports yields the supervisor's reports, the first at once, and then closes
// the link. Unless ctx or Close cut it short, the supervisor is then done with
// its command and its files. A nil link has none.
func (l *link) reports(ctx context.Context) iter.Seq[report] {
	return func(yield func(report) bool) {
		if l == nil {
			return
		}
		defer l.Close()
		defer context.AfterFunc(ctx, func() { l.Close() })()
		for lines := bufio.NewScanner(l); lines.Scan(); {
			var r report
			if json.Unmarshal(lines.Bytes(), &r) == nil && !yield(r) {
				return
			}
		}
	}
}

// first returns the supervisor's first report, and closes the link. The error is
// io.EOF if the supervisor is gone; any other means that it lives, but is suspended.
func (l *link) first() (report, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for r := range l.reports(ctx) {
		return r, nil
	}
	return report{}, cmp.Or(ctx.Err(), io.EOF)
}

// kill asks the supervisor to stop its task. If that fails, the supervisor is gone.
func (l *link) kill(kind KillKind) {
	if l != nil {
		_ = json.NewEncoder(l).Encode(request{kind})
	}
}
