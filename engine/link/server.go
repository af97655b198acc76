package link

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"chi/engine/disk"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/store"
)

// ErrClosing refuses an input to a session that is ending. A worker can take it once it has.
var ErrClosing = errors.New("the session is ending")

// An Inbox is what a session does for its clients.
type Inbox struct {
	Send     func(store.Input) error
	Answer   func(question int, answer event.Answer) error
	Cancel   func()
	Stop     func()
	Commands func() []Command
	Fork     func(name string) (id string, err error)
	// Left is called when a client has gone.
	Left func()
}

// A Server is a session's end of its socket. It is safe for concurrent use.
type Server struct {
	dir      string
	inbox    Inbox
	listener *net.UnixListener
	serving  sync.WaitGroup

	mu      sync.Mutex
	past    snapshot
	clients map[*peer]bool
	visited bool
}

// Listen opens the socket in a session's folder. The caller is the session's one
// writer. Clients wait until Serve.
func Listen(dir string, inbox Inbox) (*Server, error) {
	s := &Server{dir: dir, inbox: inbox, clients: map[*peer]bool{}}
	s.Unlink() // a crash leaves one behind
	err := disk.AtSocket(filepath.Join(dir, socketName), func(address *net.UnixAddr) (err error) {
		s.listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("open the session's socket: %w", err)
	}
	s.listener.SetUnlinkOnClose(false)
	// The folder is private already; this holds if somebody has opened it up.
	if err := os.Chmod(filepath.Join(dir, socketName), disk.FileMode); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	return s, nil
}

// Serve starts to accept clients.
func (s *Server) Serve() {
	s.serving.Go(func() {
		for {
			conn, err := s.listener.AcceptUnix()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // out of descriptors, for now
				time.Sleep(50 * time.Millisecond)
				continue
			}
			s.welcome(conn)
		}
	})
}

func (s *Server) welcome(conn *net.UnixConn) {
	client := newPeer(conn)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clients == nil {
		_ = conn.Close()
		return
	}
	first := frame{Protocol: protocol}
	for _, e := range s.past.events() {
		if data, err := event.Marshal(e); err == nil {
			first.Snapshot = append(first.Snapshot, data)
		}
	}
	client.post(encode(first))
	s.clients[client], s.visited = true, true
	s.serving.Go(client.write)
	s.serving.Go(func() { s.read(client) })
}

// Publish sends e to the clients, and keeps it for later ones. It never waits for a client.
func (s *Server) Publish(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.past.add(e)
	if len(s.clients) == 0 {
		return
	}
	if data, err := event.Marshal(e); err == nil {
		line := fmt.Appendf(nil, "{\"event\":%s}\n", data)
		for client := range s.clients {
			client.post(line)
		}
	}
}

// Clients returns how many are attached, and whether any ever was.
func (s *Server) Clients() (attached int, visited bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.clients), s.visited
}

func (s *Server) read(client *peer) {
	lines := bufio.NewScanner(client.conn)
	lines.Buffer(nil, maxRequestBytes)
	for lines.Scan() {
		var r request
		if json.Unmarshal(lines.Bytes(), &r) != nil {
			break
		}
		client.post(encode(s.answer(r)))
	}
	client.finish()
	s.mu.Lock()
	delete(s.clients, client)
	s.mu.Unlock()
	s.inbox.Left()
}

func (s *Server) answer(r request) frame {
	reply := frame{Reply: r.ID}
	var err error
	switch r.Op {
	case opSend:
		err = s.inbox.Send(r.Input)
	case opAnswer:
		err = s.inbox.Answer(r.Question, r.Answer)
	case opCancel:
		s.inbox.Cancel()
	case opStop:
		s.inbox.Stop()
	case opFork:
		reply.Session, err = s.inbox.Fork(r.Name)
	case opCommands:
		reply.Commands = s.inbox.Commands()
	default:
		err = fmt.Errorf("the chi that has this session open does not know %q", r.Op)
	}
	if err != nil {
		reply.Error, reply.Hint, reply.Closing = err.Error(), hint.Of(err), errors.Is(err, ErrClosing)
	}
	return reply
}

// Unlink removes the socket's name. It must come before the session's lock is given up.
func (s *Server) Unlink() { _ = os.Remove(filepath.Join(s.dir, socketName)) }

// Close gives clients a moment to read what is left, and hangs up.
func (s *Server) Close() {
	_ = s.listener.Close()
	s.mu.Lock()
	for client := range s.clients {
		_ = client.conn.CloseRead() // its reader replies to what it has, then finishes it
	}
	s.clients = nil
	s.mu.Unlock()
	s.serving.Wait()
}

func encode(value any) []byte {
	line, _ := json.Marshal(value) // this package's own types always encode
	return append(line, '\n')
}
