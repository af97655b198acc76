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
	folder     folder
	definition Definition
	saving     sync.Mutex
	saved      chan error // gets the result of saving the final report

	mu      sync.Mutex
	latest  report
	changed chan struct{} // closed and replaced by each post
}

// newBoard starts from a record that is saved already.
func newBoard(f folder, first record) *board {
	b := &board{folder: f, definition: first.Definition, saved: make(chan error, 1), latest: first.report, changed: make(chan struct{})}
	go func() {
		var err error
		saved := first.Outcome
		b.follow(nil, func(r report) {
			if r.Outcome != saved { // output alone is not worth a sync
				saved, err = r.Outcome, b.save()
			}
		})
		b.saved <- err
	}()
	return b
}

// save stores the latest report, so the record never goes back, whoever calls.
func (b *board) save() error {
	b.saving.Lock()
	defer b.saving.Unlock()
	latest, _ := b.read()
	return b.folder.save(record{latest, b.definition})
}

func (b *board) read() (_ report, changed <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.latest, b.changed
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
		latest, changed := b.read()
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
	go func() {
		if b.folder.damaged() {
			_ = b.save() // the observer reads it after the first report, and says if it is still damaged
		}
		b.follow(left, func(r report) { _ = json.NewEncoder(conn).Encode(r) }) // fails only once the observer has left
	}()

	for lines := bufio.NewScanner(conn); lines.Scan(); {
		var asked request
		if json.Unmarshal(lines.Bytes(), &asked) == nil && (asked.Kill == ByUser || asked.Kill == ByShutdown) {
			kill(asked.Kill)
		}
	}
}
