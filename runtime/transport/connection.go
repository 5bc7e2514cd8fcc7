package transport

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"evamcp.dev/operator/runtime/gateway"
	"evamcp.dev/operator/runtime/wire"
)

// maxInFlight is how many requests one SSE stream or stdio connection may have open.
const maxInFlight = 256

// connection is a chat whose responses all go to one stream: SSE or stdio.
type connection struct {
	gateway *gateway.Gateway
	out     *outbox
	// calls ends every request, and listens only those that would never end by themselves.
	calls, listens       context.Context
	endCalls, endListens context.CancelFunc
	greeted              atomic.Bool // the client has sent initialize

	mu       sync.Mutex
	session  gateway.Session
	inFlight int
	answered time.Time
	closing  bool
	idle     chan struct{} // closed once closing, with nothing in flight
}

func newConnection(ctx context.Context, g *gateway.Gateway, session gateway.Session, out *outbox) *connection {
	c := &connection{gateway: g, session: session, out: out, idle: make(chan struct{})}
	c.calls, c.endCalls = context.WithCancel(ctx)
	c.listens, c.endListens = context.WithCancel(c.calls)
	return c
}

// receive takes over body, and answers its requests in the background. Over SSE, later is the session
// as the POST resumed it. It returns a refusal that has no request to be the response to.
func (c *connection) receive(body *wire.Buffer, header http.Header, later *gateway.Session) *wire.Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	session := &c.session
	if later != nil {
		defer session.Continue(later)()
	}
	exchange, refusal := c.gateway.Receive(session, header, body.Bytes)
	if refusal == nil && !exchange.IsNotification() {
		refusal = c.checkRoom()
	}
	if refusal != nil {
		defer body.Release()
		switch {
		case exchange.IsNotification():
		case exchange.ID() == nil:
			return refusal
		default:
			// Not as an HTTP status, which makes SSE clients drop the whole connection.
			c.out.Post(wire.AppendError(nil, exchange.ID(), refusal))
		}
		return nil
	}
	if exchange.Opens() {
		c.greeted.Store(true)
	}
	ctx := c.calls
	if exchange.Listens() {
		ctx = c.listens
	}
	if requests, _ := exchange.Start(ctx, c.out); requests == 0 {
		body.Release()
	} else {
		c.inFlight++
		go c.answer(exchange, body)
	}
	return nil
}

func (c *connection) checkRoom() *wire.Error {
	switch {
	case c.closing:
		return c.gateway.Refuse(wire.Refusef(http.StatusServiceUnavailable, "this connection is closing; connect again"))
	case c.inFlight >= maxInFlight:
		return c.gateway.Refuse(wire.Refusef(http.StatusTooManyRequests,
			"the limit of %d open requests on one connection is reached; try again when one has ended", maxInFlight))
	}
	return nil
}

func (c *connection) answer(exchange *gateway.Exchange, body *wire.Buffer) {
	reply := wire.NewBuffer()
	if reply.Bytes, _ = exchange.Finish(reply.Bytes); len(reply.Bytes) > 0 {
		c.out.send(reply.Bytes)
	}
	reply.Release()
	body.Release()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.answered = time.Now()
	if c.inFlight--; c.inFlight == 0 && c.closing {
		close(c.idle)
	}
}

// quietFor is the time since the last response.
func (c *connection) quietFor() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.answered)
}

// windDown refuses new requests, and returns a channel that is closed when the open ones have been answered.
func (c *connection) windDown() <-chan struct{} {
	c.endListens()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closing && c.inFlight == 0 {
		close(c.idle)
	}
	c.closing = true
	return c.idle
}

// close cancels what is still open, and ends the chat.
func (c *connection) close() {
	c.endCalls()
	<-c.windDown()
	c.out.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gateway.End(&c.session)
}
