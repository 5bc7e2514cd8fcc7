package eva

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// StatusError is an HTTP refusal.
type StatusError struct {
	Code    int
	Message string
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d %s: %s", e.Code, http.StatusText(e.Code), e.Message), ": ")
}

func statusError(response *http.Response) *StatusError {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 8<<10)) // a part is enough for a message
	var structured struct{ Error struct{ Message string } }
	var plain struct{ Error, Message, Detail string }
	message := string(body)
	switch {
	case json.Unmarshal(body, &structured) == nil && structured.Error.Message != "":
		message = structured.Error.Message
	case json.Unmarshal(body, &plain) == nil:
		message = cmp.Or(plain.Message, plain.Detail, plain.Error, message)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		message = ""
	}
	return &StatusError{response.StatusCode, Excerpt(message)}
}

// RPCError is a JSON-RPC error.
type RPCError struct{ Message string }

func (e *RPCError) Error() string { return e.Message }

// ToolError is a result with isError.
type ToolError struct{ Text string }

func (e *ToolError) Error() string { return "tool error: " + e.Text }

// ExitError is the end of a stdio server that had not answered.
type ExitError struct{ Stderr string }

func (e *ExitError) Error() string {
	if e.Stderr == "" {
		return "the server exited without an answer"
	}
	return "the server exited without an answer; it last wrote:\n" + e.Stderr
}

// Refused reports whether err is the server's own no, and not a failure to reach it.
func Refused(err error) bool {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code <= http.StatusInternalServerError
	}
	return errors.As(err, new(*RPCError)) || errors.As(err, new(*ToolError)) || errors.As(err, new(*ExitError))
}

// Advice returns the usual remedy for a failure to connect, if there is one.
func Advice(err error) string {
	status, _ := errors.AsType[*StatusError](err)
	switch {
	case status != nil && status.Code == http.StatusUnauthorized:
		return "give the server's token with --token or --token-file, and --token-header if it is not sent in Authorization"
	case status != nil && (status.Code == http.StatusNotFound || status.Code == http.StatusMethodNotAllowed):
		return "check the path, which usually ends in /mcp or /sse, and --transport"
	case status != nil && status.Code > http.StatusInternalServerError:
		return "a proxy answered in place of the server; check that the server is running and ready"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "for a private certificate authority, give --ca-file"
	case errors.As(err, new(*net.OpError)):
		return "check the address, and that the server is running"
	case errors.Is(err, context.DeadlineExceeded):
		return "raise --timeout if the server is just slow"
	}
	return ""
}

// cause drops the layers that clients put around a failure. They name the URL, and a link is a credential.
func cause(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no answer in time: %w", ctx.Err())
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// Excerpt returns the start of a text on one line.
func Excerpt(text string) string {
	const maxRunes = 300
	text = strings.Join(strings.Fields(text), " ")
	if short := fmt.Sprintf("%.*s", maxRunes, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// tail keeps the end of what a child writes.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const size = 2 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-size):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.text), ""))
}
