// Package client is a connection to another MCP server, over stdio, Streamable HTTP or SSE, in any revision.
// What it carries stays bytes. It gives requests ids and progress tokens of its own, so callers can share it.
package client

import (
	"context"
	"errors"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/wire"
)

// Listener takes what a server sends of its own accord. Notify must not block or keep params.
type Listener interface {
	Notify(method string, params []byte)
	Ask(ctx context.Context, method string, params []byte) ([]byte, error)
}

// Options describe the client's side of a connection.
type Options struct {
	// Revision is the one to ask for. A stateless one is never traded for an older one.
	Revision wire.Revision
	// Capabilities is the raw capabilities object of the handshake.
	Capabilities []byte
	// Listener takes changes of lists and resources, and whatever cannot be tied to a call.
	Listener Listener
	// Noise takes output that is not a message.
	Noise func(line []byte)
	// Timeout is how long a call may go with no reply and no progress.
	Timeout time.Duration
	// StartTimeout replaces Timeout in the handshake.
	StartTimeout time.Duration
	// AnswerTimeout replaces Timeout while a question is open: a person may be typing.
	AnswerTimeout time.Duration
}

// transport carries messages to the server, and hands what comes back to Conn.receive.
type transport interface {
	// send takes over message. The call is nil unless the message is a request.
	send(ctx context.Context, message *wire.Buffer, call *call) error
	// close releases the transport, after the connection has ended.
	close()
}

// Conn is one connection. It is safe for concurrent use.
type Conn struct {
	// Hello is the server's side of the handshake.
	Hello Hello

	options    Options
	transport  transport
	life       context.Context
	end        context.CancelCauseFunc
	background sync.WaitGroup
	closeOnce  sync.Once

	mu        sync.Mutex
	lastID    uint64
	calls     map[uint64]*call
	questions map[string]context.CancelFunc
	audience  audience
	noise     noise
	lost      []lostReply
}

// ErrClosed ends the calls of a connection that was closed with no other cause.
var ErrClosed = errors.New("the connection was closed")

func newConn(options Options) *Conn {
	c := &Conn{options: options, calls: map[uint64]*call{}, questions: map[string]context.CancelFunc{}}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c
}

// Done is closed when the connection has ended. Close must still be called.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Err says why the connection has ended, or is nil.
func (c *Conn) Err() error { return context.Cause(c.life) }

// End ends the connection and its calls with cause, without waiting.
func (c *Conn) End(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(cause)
	for _, call := range c.calls {
		call.cancel(c.Err())
	}
}

// Close ends the connection, and waits until nothing of it is left.
func (c *Conn) Close() {
	c.End(ErrClosed)
	c.closeOnce.Do(func() {
		c.transport.close()
		c.background.Wait()
	})
}

// crowded reports whether several calls are in flight.
func (c *Conn) crowded() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.calls) > 1
}

// spawn runs work that Close waits for, unless the connection has ended.
func (c *Conn) spawn(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() == nil {
		c.background.Go(work)
	}
}

// Notify sends a notification in the background. Nothing answers one, so a failure is only noise.
func (c *Conn) Notify(method string, params []byte) {
	message := wire.NewBuffer()
	message.Bytes = wire.AppendRequest(message.Bytes, nil, method, params)
	c.spawn(func() { c.post(message) })
}

// post sends a notification or an answer.
func (c *Conn) post(message *wire.Buffer) {
	ctx, cancel := context.WithTimeout(c.life, c.options.Timeout)
	defer cancel()
	if err := c.transport.send(ctx, message, nil); err != nil && c.life.Err() == nil {
		c.options.Noise([]byte("a message was not delivered: " + err.Error()))
	}
}

// pause waits, and reports whether ctx outlasted the wait.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
