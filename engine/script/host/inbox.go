package host

import (
	"sync"

	"chi/engine/script/wire"
	"chi/engine/wake"
)

// An inbox passes chi's messages to the loop without ever blocking their reader.
type inbox struct {
	mu       sync.Mutex
	messages []wire.Message
	ready    wake.Signal
}

func newInbox() *inbox { return &inbox{ready: wake.New()} }

// Put appends m.
func (q *inbox) Put(m wire.Message) {
	q.mu.Lock()
	q.messages = append(q.messages, m)
	q.mu.Unlock()
	q.ready.Raise()
}

// Ready receives after a Put.
func (q *inbox) Ready() <-chan struct{} { return q.ready }

// Take removes and returns all messages, oldest first.
func (q *inbox) Take() []wire.Message {
	q.mu.Lock()
	defer q.mu.Unlock()
	messages := q.messages
	q.messages = nil
	return messages
}
