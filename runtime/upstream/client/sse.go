package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"evamcp.dev/operator/runtime/wire"
)

var errNotSSE = errors.New("the server does not speak the SSE transport")

// sse is the transport of MCP 2024-11-05: everything comes on one stream, which names the address to post to.
type sse struct {
	conn *Conn
	post Endpoint
}

func openSSE(ctx context.Context, endpoint Endpoint, options Options) (*Conn, error) {
	c := newConn(options)
	t := &sse{conn: c, post: endpoint}
	c.transport = t
	opened := make(opening, 1)
	c.spawn(func() { c.End(t.read(endpoint, opened)) })
	if err := opened.wait(ctx, options.StartTimeout); err != nil {
		c.Close()
		return nil, err
	}
	return c.open(ctx)
}

func (t *sse) read(endpoint Endpoint, opened opening) (err error) {
	defer func() { opened.report(err) }()
	header := http.Header{}
	maps.Copy(header, endpoint.Header)
	response, err := endpoint.stream(t.conn.life, header)
	if err != nil {
		return errNotSSE
	}
	defer response.Body.Close()
	stream := newEvents(response.Body, new(cursor))
	defer stream.release()
	first, err := stream.next()
	if err != nil || first.name != "endpoint" {
		return errNotSSE
	}
	if t.post.URL, err = endpoint.URL.Parse(string(first.data)); err != nil || !endpoint.Owns(t.post.URL) {
		return errors.New("its stream names an address for messages on another origin, where credentials are not sent")
	}
	t.post.Header = maps.Clone(header)
	t.post.Header.Set("Content-Type", typeJSON)
	t.post.Header.Del("Accept")
	opened.report(nil)
	return fmt.Errorf("its stream ended: %w", stream.relay(t.conn, nil))
}

func (t *sse) send(ctx context.Context, message *wire.Buffer, _ *call) error {
	response, err := t.post.exchange(ctx, http.MethodPost, t.post.Header, message)
	if err != nil {
		return err
	}
	if err = accepted(response); response.StatusCode == http.StatusNotFound {
		t.conn.End(ErrSessionLost)
		return NotSentError{ErrSessionLost}
	}
	return err
}

// close has nothing to do: the session ends with the stream.
func (*sse) close() {}
