package task

import (
	"bufio"
	"encoding/json"
	"net"
	"sync"
	"time"
)

// A board holds a supervisor's latest report. Each observer, and the record on
// disk, follows it at its own pace and skips what it missed, so none can hold
// up the command or another.
type board struct {
	saved chan error // gets the result of saving the final report

	mu      sync.Mutex
	latest  report
	changed chan struct{} // closed and replaced by each post
}

// newBoard starts from a report that is saved already.
func newBoard(first report, save func(report) error) *board {
	b := &board{saved: make(chan error, 1), latest: first, changed: make(chan struct{})}
	go func() {
		var err error
		saved := first.Outcome
		b.follow(nil, func(r report) {
			if r.Outcome != saved { // output alone is not worth a sync
				saved, err = r.Outcome, save(r)
			}
		})
		b.saved <- err
	}()
	return b
}

func (b *board) post(r report) {
	b.mu.Lock()
	defer b.mu.Unlock()
	close(b.changed)
	b.latest, b.changed = r, make(chan struct{})
}

// follow calls take with the latest report, now and after each change, up to
// the final one or until left is closed.
func (b *board) follow(left <-chan struct{}, take func(report)) {
	for {
		b.mu.Lock()
		latest, changed := b.latest, b.changed
		b.mu.Unlock()
		if take(latest); latest.Finished() {
			return
		}
		select {
		case <-changed:
		case <-left:
			return
		}
	}
}

// close waits until the final report is on disk, where an observer that has not
// been sent it will find it.
func (b *board) close() error { return <-b.saved }

// serve attends to observers for as long as the process lives.
func (b *board) serve(listener net.Listener, kill func(KillKind)) {
	for {
		if conn, err := listener.Accept(); err == nil {
			go b.attend(conn, kill)
		} else {
			time.Sleep(reportPause) // the machine is short of descriptors or memory
		}
	}
}

// attend hangs up only after the observer has, since that means the supervisor's end.
func (b *board) attend(conn net.Conn, kill func(KillKind)) {
	left := make(chan struct{})
	defer conn.Close()
	defer close(left)
	go b.follow(left, func(r report) { _ = json.NewEncoder(conn).Encode(r) }) // fails only once the observer has left

	for lines := bufio.NewScanner(conn); lines.Scan(); {
		var asked request
		if json.Unmarshal(lines.Bytes(), &asked) == nil && (asked.Kill == ByUser || asked.Kill == ByShutdown) {
			kill(asked.Kill)
		}
	}
}
