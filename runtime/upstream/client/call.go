package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/wire"
)

// Request is a request to the server.
type Request struct {
	Method string
	Params wire.Object
	// Listener takes what the server says about the request, until Do returns.
	// It is nil in a request that is made for no chat.
	Listener Listener
	// Chat is the chat that Listener leads to, or empty for a stateless caller.
	Chat string
	// Capabilities, LogLevel and Header are what a stateless server is told with each request.
	Capabilities []byte
	LogLevel     string
	Header       http.Header

	// endless is set on a request that stays open for as long as it is wanted.
	endless bool
}

// Reply is a response, with either a Result or an Error. It is valid until Release.
type Reply struct {
	*wire.Message
	buffer *wire.Buffer
}

// Release gives the reply's memory back.
func (r Reply) Release() { r.buffer.Release() }

// TimeoutError ends a call that got no reply and no progress in time.
type TimeoutError struct {
	After time.Duration
	// Noise is the last output during the call that was not a message.
	Noise string
}

func (e *TimeoutError) Error() string {
	text := fmt.Sprintf("it gave no reply and no progress for %v (timeout)", e.After)
	if e.Noise != "" {
		text += fmt.Sprintf(", and printed text that is not JSON-RPC: %q", e.Noise)
	}
	return text
}

// NotSentError wraps the failure of a request that the server cannot have acted on.
type NotSentError struct{ error }

func (e NotSentError) Unwrap() error { return e.error }

var (
	errSilent   = errors.New("silent")
	errAnswered = errors.New("the call has been answered")
)

// call is a request in flight.
type call struct {
	Request
	id     uint64
	token  []byte // the caller's own progress token
	reply  chan Reply
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer

	// mu is held to use Listener, which must be left alone once the call is over.
	mu     sync.Mutex
	over   bool
	open   int // questions that await an answer
	asking sync.WaitGroup
}

// Do sends a request and waits for its reply. It never sends one twice.
func (c *Conn) Do(ctx context.Context, request Request) (Reply, error) {
	call, err := c.begin(ctx, request)
	if err != nil {
		return Reply{}, err
	}
	defer c.finish(call)
	message, err := c.encode(call)
	if err != nil {
		return Reply{}, err
	}
	if err = c.transport.send(call.ctx, message, call); err == nil {
		select {
		case reply := <-call.reply:
			return reply, nil
		case <-call.ctx.Done():
		}
	}
	if len(call.reply) > 0 {
		return <-call.reply, nil
	}
	return Reply{}, c.abandon(call, err)
}

func (c *Conn) begin(ctx context.Context, request Request) (*call, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return nil, NotSentError{c.Err()}
	}
	c.lastID++
	call := &call{Request: request, id: c.lastID, reply: make(chan Reply, 1)}
	call.ctx, call.cancel = context.WithCancelCause(ctx)
	call.timer = time.AfterFunc(c.timeout(call), func() { call.cancel(errSilent) })
	if call.endless {
		call.timer.Stop()
	} else if call.Listener != nil {
		c.audience.add(call.Chat)
	}
	c.calls[call.id] = call
	return call, nil
}

func (c *Conn) finish(call *call) {
	c.mu.Lock()
	delete(c.calls, call.id)
	c.clear(call.id)
	c.mu.Unlock()

	call.mu.Lock()
	call.over = true
	call.timer.Stop()
	call.mu.Unlock()
	call.cancel(errAnswered)
	call.asking.Wait()
}

// abandon tells the server to stop work on a call, and returns why the call failed.
func (c *Conn) abandon(call *call, err error) error {
	if errors.As(err, new(NotSentError)) && call.ctx.Err() == nil {
		return err
	}
	call.cancel(err)
	cause := context.Cause(call.ctx)
	if errors.As(err, new(NotSentError)) && c.life.Err() != nil {
		return NotSentError{cause}
	}
	// A stateless server takes the end of the response's stream as the cancellation.
	if _, overHTTP := c.transport.(*streamable); call.Method != methodInitialize && (!overHTTP || !c.Stateless()) {
		c.Notify(methodCancelled, fmt.Appendf(nil, `{"requestId":%d}`, call.id))
	}
	if errors.Is(cause, errSilent) {
		return &TimeoutError{After: c.timeout(call), Noise: c.noiseSince(call.id)}
	}
	return cause
}

func (c *Conn) timeout(call *call) time.Duration {
	if call.Method == methodInitialize || call.Method == methodDiscover {
		return c.options.StartTimeout
	}
	return c.options.Timeout
}

// extend restarts the call's timeout. The caller holds call.mu.
func (c *Conn) extend(call *call) {
	switch {
	case call.over || call.endless:
	case call.open > 0:
		call.timer.Reset(max(c.options.AnswerTimeout, c.options.Timeout))
	default:
		call.timer.Reset(c.options.Timeout)
	}
}

// callWithID returns the call in flight that has a raw id, or nil. The caller holds c.mu.
func (c *Conn) callWithID(raw []byte) *call {
	id, err := strconv.ParseUint(string(raw), 10, 64)
	if err != nil {
		return nil
	}
	return c.calls[id]
}

// Fetch makes a request for no chat, and returns the members of its result. A server's error is a *wire.Error.
func (c *Conn) Fetch(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
	reply, err := c.Do(ctx, Request{Method: method, Params: params})
	if err != nil {
		return nil, err
	}
	if reply.Error != nil {
		defer reply.Release()
		return nil, wire.Relayed(reply.Error)
	}
	return reply.Fields, nil // not released, so the caller may keep it
}

// Responsive reports whether the server still answers anything.
func (c *Conn) Responsive(ctx context.Context) bool {
	method := methodPing
	if c.Stateless() {
		method = methodDiscover
	}
	_, err := c.Fetch(ctx, method, nil)
	return err == nil || errors.As(err, new(*wire.Error))
}
