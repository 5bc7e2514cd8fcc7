package transport

import (
	"sync"
)

// maxQueued is how many bytes of notifications may wait for a client before it loses its stream.
const maxQueued = 8 << 20

// sink writes to a client. An outbox never calls it concurrently.
type sink interface {
	// write sends one message, or for nil a sign of life.
	write(message []byte) error
	// abort ends the connection, so that the client knows it has missed something.
	abort()
}

// outbox puts messages in order, and keeps whoever posts one from waiting on the client.
// It has a goroutine only while something is queued.
type outbox struct {
	sink    sink
	writing sync.Mutex
	ended   bool // guarded by writing

	mu                  sync.Mutex
	queue               [][]byte
	queued              int
	pumping, overflowed bool
	closed              bool
}

// Post implements gateway.Sender.
func (o *outbox) Post(message []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.overflowed = o.overflowed || o.queued > maxQueued; o.closed || o.overflowed {
		return false
	}
	o.queue, o.queued = append(o.queue, message), o.queued+len(message)
	if !o.pumping {
		o.pumping = true
		go o.pump()
	}
	return true
}

func (o *outbox) pump() {
	o.writing.Lock()
	defer o.writing.Unlock()
	o.flush()
}

// send writes a message after those that are queued, and waits for the client.
func (o *outbox) send(message []byte) {
	o.writing.Lock()
	defer o.writing.Unlock()
	o.flush()
	o.write(message)
}

// close writes what is queued. After it, the sink is never used again.
func (o *outbox) close() {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	o.writing.Lock()
	defer o.writing.Unlock()
	o.flush()
	o.ended = true
}

func (o *outbox) flush() {
	o.mu.Lock()
	queue, overflowed := o.queue, o.overflowed
	o.queue, o.queued, o.pumping = nil, 0, false
	o.mu.Unlock()
	if overflowed {
		o.fail()
	}
	for _, message := range queue {
		o.write(message)
	}
}

func (o *outbox) write(message []byte) {
	if !o.ended && o.sink.write(message) != nil {
		o.fail()
	}
}

func (o *outbox) fail() {
	if !o.ended {
		o.ended = true
		o.sink.abort()
	}
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
}
