package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"evamcp.dev/operator/runtime/wire"
)

// Endpoint is a server that listens on HTTP.
type Endpoint struct {
	URL *url.URL
	// Transport adds the credentials. It is used bare, so no redirect is followed.
	Transport http.RoundTripper
	// Owns reports whether an address is on the server's origin.
	Owns func(*url.URL) bool
	// Header is sent with every request.
	Header http.Header
}

// OpenHTTP connects over Streamable HTTP or, if the server does not take that, over SSE.
func OpenHTTP(ctx context.Context, endpoint Endpoint, options Options) (*Conn, error) {
	c := newConn(options)
	c.transport = newStreamable(c, endpoint)
	conn, err := c.open(ctx)
	if refused(err) && !options.Revision.Stateless() {
		if conn, sseErr := openSSE(ctx, endpoint, options); !errors.Is(sseErr, errNotSSE) {
			return conn, sseErr
		}
	}
	return conn, err
}

const (
	typeJSON   = "application/json"
	typeEvents = "text/event-stream"
)

func hasType(response *http.Response, mediaType string) bool {
	got := response.Header.Get("Content-Type")
	return len(got) >= len(mediaType) && strings.EqualFold(got[:len(mediaType)], mediaType)
}

// exchange makes one request, and takes over message, which may be nil.
func (e *Endpoint) exchange(ctx context.Context, method string, header http.Header, message *wire.Buffer) (*http.Response, error) {
	request := http.Request{Method: method, URL: e.URL, Host: e.URL.Host, Header: header}
	if message != nil {
		attach(&request, message)
	}
	response, err := e.Transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, fmt.Errorf("the request failed: %w", err)
	}
	return response, nil
}

// attach makes message the body. The transport may read a body after the response has come,
// so pooled memory is given back only when the transport closes it.
func attach(request *http.Request, message *wire.Buffer) {
	const worthPooling = 16 << 10
	request.ContentLength = int64(len(message.Bytes))
	if len(message.Bytes) >= worthPooling {
		request.Body = &pooledBody{message: message, rest: message.Bytes}
		return
	}
	// A plain reader goes out in one write with the headers, and lets the transport
	// move to another connection when it could write nothing to an idle one.
	body := bytes.Clone(message.Bytes)
	message.Release()
	request.Body = io.NopCloser(bytes.NewReader(body))
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
}

type pooledBody struct {
	mu      sync.Mutex
	message *wire.Buffer
	rest    []byte
}

func (b *pooledBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(p, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}

func (b *pooledBody) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.message != nil {
		b.message.Release()
		b.message, b.rest = nil, nil
	}
	return nil
}

// StatusError is an HTTP response that holds no reply.
type StatusError struct {
	Code int
	// Detail is a short body, or where a redirect leads.
	Detail string
}

func newStatusError(response *http.Response, body []byte) *StatusError {
	const longestQuote = 512
	e := &StatusError{Code: response.StatusCode}
	if location, err := response.Location(); err == nil {
		location.User, location.RawQuery, location.Fragment = nil, "", ""
		e.Detail = location.String()
	} else if len(body) <= longestQuote {
		e.Detail = string(bytes.TrimSpace(body))
	}
	return e
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("it answered HTTP %d %s", e.Code, http.StatusText(e.Code))
	switch {
	case e.Code/100 == 3:
		return fmt.Sprintf("%s, to %q; redirects are not followed, so put the final address in the spec", text, e.Detail)
	case e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden:
		text += " (check the upstream's credentials)"
	case e.Code == http.StatusNotFound || e.Code/100 == 2:
		text += " with no MCP reply (check the upstream's address)"
	}
	if e.Detail != "" {
		text += fmt.Sprintf(": %q", e.Detail)
	}
	return text
}

// wrongForm reports whether the status is one with which a server of another revision or transport answers.
func (e *StatusError) wrongForm() bool {
	return e.Code == http.StatusBadRequest || e.Code == http.StatusNotFound || e.Code == http.StatusMethodNotAllowed
}

// accepted ends a response that carries nothing, and returns an error unless its status is a success.
func accepted(response *http.Response) error {
	const worthReading = 4 << 10
	defer response.Body.Close()
	var body []byte
	if !hasType(response, typeEvents) {
		body, _ = io.ReadAll(io.LimitReader(response.Body, worthReading)) // the status says what matters
	}
	if response.StatusCode/100 != 2 {
		return newStatusError(response, body)
	}
	return nil
}
