package transport

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/wire"
)

const (
	// keepAliveInterval is well within the 60 s after which proxies often cut a silent response.
	keepAliveInterval = 20 * time.Second
	// writeTimeout is how long a client may take to read one message.
	writeTimeout = time.Minute
	// countedByServer is a size up to which net/http states a response's length itself.
	countedByServer = 1024
)

var (
	jsonType   = []string{"application/json"}
	eventsType = []string{"text/event-stream"}
)

// response is an HTTP response that becomes an event stream when the first message needs one.
type response struct {
	outbox
	w http.ResponseWriter
	// plain is true for a client that accepts no event stream.
	plain     bool
	streaming bool
}

func newResponse(w http.ResponseWriter, mayStream bool) *response {
	res := &response{w: w, plain: !mayStream}
	res.sink = res
	return res
}

func acceptsEvents(r *http.Request) bool {
	for _, accept := range r.Header["Accept"] {
		if strings.Contains(accept, eventsType[0]) || strings.Contains(accept, "*/*") {
			return true
		}
	}
	return len(r.Header["Accept"]) == 0
}

// prefersEvents reads the order of Accept as a preference. The SDKs list JSON first.
func prefersEvents(r *http.Request) bool {
	accept := r.Header["Accept"]
	return len(accept) > 0 && strings.HasPrefix(accept[0], eventsType[0])
}

// Post implements gateway.Sender.
func (res *response) Post(message []byte) bool { return !res.plain && res.outbox.Post(message) }

// keepAlive posts a sign of life at intervals, until the response is closed. Stop the timer to free it sooner.
func (res *response) keepAlive() *time.Timer {
	return time.AfterFunc(keepAliveInterval, func() {
		if res.Post(nil) {
			res.keepAlive()
		}
	})
}

func (res *response) write(message []byte) error {
	if message == nil {
		return res.event(": keep-alive", nil)
	}
	return res.event("event: message\ndata: ", wire.OneLine(message))
}

func (res *response) event(start string, data []byte) error {
	control := http.NewResponseController(res.w)
	if err := control.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	if !res.streaming {
		res.streaming = true
		header := res.w.Header()
		header["Content-Type"] = eventsType
		header.Set("Cache-Control", "no-store, no-transform")
		header.Set("X-Accel-Buffering", "no")
	}
	_, startErr := io.WriteString(res.w, start)
	_, dataErr := res.w.Write(data)
	_, endErr := io.WriteString(res.w, "\n\n")
	return errors.Join(startErr, dataErr, endErr, control.Flush())
}

// abort makes a write fail, on which net/http cancels the request and drops the connection.
func (res *response) abort() {
	control := http.NewResponseController(res.w)
	_ = control.SetWriteDeadline(time.Unix(1, 0))
	_, _ = io.WriteString(res.w, "\n")
	_ = control.Flush()
}

// finish ends a POST with its response, which is empty if the request was cancelled.
func (res *response) finish(r *http.Request, message []byte, status int) {
	res.close()
	switch {
	case len(message) == 0 && res.plain:
		res.w.WriteHeader(http.StatusNoContent)
	case len(message) == 0:
		_ = res.write(nil) // the client is gone if this fails
	case res.streaming || !res.plain && status == http.StatusOK && prefersEvents(r):
		_ = res.write(message)
	default:
		writeJSON(res.w, message, status)
	}
}

// writeJSON ignores errors: they mean that the client is gone.
func writeJSON(w http.ResponseWriter, message []byte, status int) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	header := w.Header()
	header["Content-Type"] = jsonType
	if len(message) > countedByServer {
		header["Content-Length"] = []string{strconv.Itoa(len(message))}
	}
	w.WriteHeader(status)
	_, _ = w.Write(message)
}

func writeRefusal(w http.ResponseWriter, id []byte, refusal *wire.Error) {
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("Www-Authenticate", `Bearer realm="mcp"`)
	}
	writeJSON(w, wire.AppendError(nil, id, refusal), refusal.Status)
}
