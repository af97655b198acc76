package wire

import "sync"

// A Queue passes messages to one consumer without ever blocking a producer.
type Queue struct {
	mu       sync.Mutex
	messages []Message
	ready    chan struct{}
}

// NewQueue returns an empty queue.
func NewQueue() *Queue { return &Queue{ready: make(chan struct{}, 1)} }

// Put appends m.
func (q *Queue) Put(m Message) {
	q.mu.Lock()
	q.messages = append(q.messages, m)
	q.mu.Unlock()
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// Ready receives after a Put.
func (q *Queue) Ready() <-chan struct{} { return q.ready }

// Take removes and returns all messages, oldest first.
func (q *Queue) Take() []Message {
	q.mu.Lock()
	defer q.mu.Unlock()
	messages := q.messages
	q.messages = nil
	return messages
}
