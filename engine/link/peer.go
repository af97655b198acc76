package link

import (
	"net"
	"sync"
	"time"

	"chi/engine/wake"
)

const (
	// maxBacklog is how far a client may fall behind before it is dropped. It can attach again.
	maxBacklog = 32 << 20
	// farewell is how long a client that is being let go has to read its backlog.
	farewell = 200 * time.Millisecond
)

// A peer is one client as the server sees it. Lines for it wait in memory, so that it holds up nothing.
type peer struct {
	conn *net.UnixConn
	wake wake.Signal

	mu       sync.Mutex
	backlog  net.Buffers
	bytes    int
	finished bool
}

func newPeer(conn *net.UnixConn) *peer { return &peer{conn: conn, wake: wake.New()} }

func (p *peer) post(line []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bytes > maxBacklog {
		_ = p.conn.Close()
		return
	}
	p.backlog, p.bytes = append(p.backlog, line), p.bytes+len(line)
	p.wake.Raise()
}

// finish has the connection closed once the backlog is written.
func (p *peer) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished = true
	_ = p.conn.SetWriteDeadline(time.Now().Add(farewell))
	p.wake.Raise()
}

func (p *peer) write() {
	defer p.conn.Close()
	for range p.wake {
		p.mu.Lock()
		lines, finished := p.backlog, p.finished
		p.backlog, p.bytes = nil, 0
		p.mu.Unlock()
		if _, err := lines.WriteTo(p.conn); err != nil || finished {
			return
		}
	}
}
