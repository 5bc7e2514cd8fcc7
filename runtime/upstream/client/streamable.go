package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"go.opentelemetry.io/otel/trace"

	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/wire"
)

// ErrSessionLost ends a connection whose server no longer knows its session.
var ErrSessionLost = errors.New("it has forgotten the session, as after a restart")

const (
	// drainWait is how long a stream may stay open after its reply, for its connection to be reused.
	drainWait = 100 * time.Millisecond
	// goodbyeWait is how long a server gets to end a session.
	goodbyeWait = 2 * time.Second
)

// streamable is the Streamable HTTP transport.
type streamable struct {
	conn     *Conn
	endpoint Endpoint
	// header is shared by requests, so it is replaced and never changed.
	header atomic.Pointer[http.Header]
}

func newStreamable(c *Conn, endpoint Endpoint) *streamable {
	t := &streamable{conn: c, endpoint: endpoint}
	header := http.Header{"Content-Type": {typeJSON}, "Accept": {typeJSON + ", " + typeEvents}}
	maps.Copy(header, endpoint.Header)
	t.header.Store(&header)
	return t
}

func (t *streamable) setHeader(name, value string) {
	header := maps.Clone(*t.header.Load())
	header.Set(name, value)
	t.header.Store(&header)
}

func (t *streamable) hasSession() bool { return len((*t.header.Load())[wire.HeaderSession]) > 0 }

func (t *streamable) headerFor(call *call) http.Header {
	header := *t.header.Load()
	if call == nil || !t.conn.Stateless() && !trace.SpanContextFromContext(call.ctx).IsValid() {
		return header
	}
	header = maps.Clone(header)
	observe.InjectHeader(call.ctx, header)
	if t.conn.Stateless() {
		maps.Copy(header, call.Header)
		header.Set(wire.HeaderMethod, call.Method)
		if mcp.MethodRequiresNameHeader(mcp.MCPMethod(call.Method)) {
			name, _ := mcp.EncodeHeaderValue(cmp.Or(call.Params.Text("name"), call.Params.Text("uri")))
			header.Set(wire.HeaderName, name)
		}
	}
	return header
}

func (t *streamable) send(ctx context.Context, message *wire.Buffer, call *call) error {
	response, err := t.endpoint.exchange(ctx, http.MethodPost, t.headerFor(call), message)
	if err != nil {
		return err
	}
	if call == nil {
		return accepted(response)
	}
	if session := response.Header.Get(wire.HeaderSession); session != "" && call.Method == methodInitialize {
		t.setHeader(wire.HeaderSession, session)
	}
	if response.StatusCode == http.StatusOK && hasType(response, typeEvents) {
		return t.follow(response, call)
	}
	return t.readReply(response, call)
}

func (t *streamable) readReply(response *http.Response, call *call) error {
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound && t.hasSession() {
		return t.loseSession()
	}
	body := wire.NewBuffer()
	if err := body.ReadAll(response.Body, response.ContentLength); err != nil {
		return unreadable(err)
	}
	if response.StatusCode != http.StatusOK && !t.answers(body.Bytes, call) || !hasType(response, typeJSON) {
		defer body.Release()
		err := newStatusError(response, body.Bytes)
		// Servers modelled on the TypeScript SDK's examples answer 400 to a session that they do not know.
		if err.Code == http.StatusBadRequest && t.hasSession() && call.Method != methodPing && !t.conn.Responsive(call.ctx) {
			return t.loseSession()
		}
		return err
	}
	if err := t.conn.receive(body, body.Bytes, call); err != nil || len(call.reply) > 0 {
		return err
	}
	return unreadable(errors.New("it is not the response to the request"))
}

// answers reports whether the body of a failed response is the JSON-RPC error for call.
func (t *streamable) answers(body []byte, call *call) bool {
	message, invalid := wire.Parse(body)
	t.conn.mu.Lock()
	defer t.conn.mu.Unlock()
	return invalid == nil && message.Error != nil && t.conn.callWithID(message.ID) == call
}

func (t *streamable) loseSession() error {
	t.conn.End(ErrSessionLost)
	return NotSentError{ErrSessionLost}
}

// follow reads a call's stream to its reply. A server that numbers its events may
// end the stream early, and then sends the rest on another (MCP 2025-11-25).
func (t *streamable) follow(response *http.Response, call *call) error {
	at := cursor{retry: shortestPause}
	for err := t.relay(response, &at, call); err != nil; err = t.resume(&at, call) {
		switch {
		case errors.Is(err, wire.ErrTooLarge):
			return unreadable(err)
		case errors.Is(err, errNotResumed):
			return err
		case at.lastID == "" || t.conn.Stateless() || !pause(call.ctx, at.retry):
			return fmt.Errorf("its stream ended before the reply: %w", err)
		}
	}
	return nil
}

var errNotResumed = errors.New("its stream ended before the reply, and could not be resumed")

func (t *streamable) resume(at *cursor, call *call) error {
	response, err := t.get(call.ctx, *at)
	if err != nil {
		return fmt.Errorf("%w: %w", errNotResumed, err)
	}
	return t.relay(response, at, call)
}

func (t *streamable) relay(response *http.Response, at *cursor, origin *call) error {
	defer response.Body.Close()
	stream := newEvents(response.Body, at)
	defer stream.release()
	if err := stream.relay(t.conn, origin); err != nil {
		return err
	}
	timer := time.AfterFunc(drainWait, func() { origin.cancel(errAnswered) })
	defer timer.Stop()
	_, _ = io.Copy(io.Discard, &stream.source) // the reply is in hand, whatever follows
	return nil
}

// get opens a stream of events, after the cursor if that has an id.
func (t *streamable) get(ctx context.Context, at cursor) (*http.Response, error) {
	header := maps.Clone(*t.header.Load())
	if at.lastID != "" {
		header.Set("Last-Event-Id", at.lastID)
	}
	return t.endpoint.stream(ctx, header)
}

// stream makes a GET request, whose response is a stream of events.
func (e *Endpoint) stream(ctx context.Context, header http.Header) (*http.Response, error) {
	header.Set("Accept", typeEvents)
	header.Del("Content-Type")
	response, err := e.exchange(ctx, http.MethodGet, header, nil)
	if err != nil || response.StatusCode == http.StatusOK && hasType(response, typeEvents) {
		return response, err
	}
	return nil, cmp.Or(accepted(response), error(&StatusError{Code: response.StatusCode}))
}

// watch keeps open the stream on which a server says what belongs to no call, if it offers one.
func (t *streamable) watch(ctx context.Context) {
	opened, offered := make(opening, 1), false
	var at cursor
	t.conn.spawn(func() {
		keepOpen(t.conn.life, func() bool {
			response, err := t.get(t.conn.life, at)
			opened.report(err)
			if err == nil {
				offered = true
				return t.relay(response, &at, nil) != nil
			}
			status, answered := errors.AsType[*StatusError](err)
			if answered && offered && status.Code == http.StatusNotFound && t.hasSession() {
				t.conn.End(ErrSessionLost)
			}
			at.lastID = ""
			return !answered || offered || status.Code >= http.StatusInternalServerError
		})
	})
	_ = opened.wait(ctx, openWait) // calls work without the stream
}

func (t *streamable) close() {
	if !t.hasSession() || errors.Is(t.conn.Err(), ErrSessionLost) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeWait)
	defer cancel()
	if response, err := t.endpoint.exchange(ctx, http.MethodDelete, *t.header.Load(), nil); err == nil {
		_ = accepted(response) // a server may refuse, and let the session expire
	}
}
