package link

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/tenant"
)

// lingerTimeout is how long a refused body is still read. Many clients look for the reply only
// once they have sent everything, and would otherwise see a reset in place of the reason.
const lingerTimeout = 5 * time.Second

// refusal is a failure as the client and the audit log are told of it.
type refusal struct {
	status  int
	reason  string
	message string
}

func (r *refusal) Error() string { return r.message }

var (
	errInvalid   = &refusal{http.StatusNotFound, "link", "this link is not valid; copy the whole of it, or call the tool again for a new one"}
	errExpired   = &refusal{http.StatusGone, "expired", "this link has expired; call the tool again for a new one"}
	errRevoked   = &refusal{http.StatusForbidden, "tenant", "the tenant of this link was suspended or deleted; ask the administrator"}
	errHomeGone  = &refusal{http.StatusGone, "replica", "the pod that made this link is gone or does not answer; call the tool again for a new one"}
	errStalled   = &refusal{http.StatusRequestTimeout, "stalled", "the transfer stood still for too long, and nothing was saved; try the same link again"}
	errCancelled = &refusal{http.StatusBadRequest, "cancelled", "the transfer was broken off, and nothing was saved; try the same link again"}
)

var statuses = map[filestore.Reason]int{
	filestore.ErrNotFound:    http.StatusNotFound,
	filestore.ErrExists:      http.StatusConflict,
	filestore.ErrEmpty:       http.StatusBadRequest,
	filestore.ErrCut:         http.StatusBadRequest,
	filestore.ErrTooLarge:    http.StatusRequestEntityTooLarge,
	filestore.ErrOverLimit:   http.StatusInsufficientStorage,
	filestore.ErrFull:        http.StatusInsufficientStorage,
	filestore.ErrUnavailable: http.StatusServiceUnavailable,
}

func refusalFor(err error) *refusal {
	if known, ok := errors.AsType[*refusal](err); ok {
		return known
	}
	if _, revoked := errors.AsType[*tenant.RevokedError](err); revoked {
		return errRevoked
	}
	if stored, ok := errors.AsType[*filestore.Error](err); ok {
		return &refusal{statuses[stored.Reason], string(stored.Reason), stored.Message}
	}
	switch {
	case errors.Is(err, context.Canceled):
		return errCancelled
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errStalled
	}
	return &refusal{http.StatusBadGateway, "cut", "the transfer failed; try the same link again"}
}

func (r *refusal) outcome() observe.Outcome {
	switch {
	case r == errCancelled:
		return observe.Cancelled
	case r == errStalled, r.reason == string(filestore.ErrCut), r.reason == string(filestore.ErrFull),
		r.status == http.StatusBadGateway, r.status == http.StatusServiceUnavailable:
		return observe.Failed
	}
	return observe.Refused
}

// turnAway refuses a request that never became a transfer.
func (s *Service) turnAway(w http.ResponseWriter, r *http.Request, err error) {
	refused := refusalFor(err)
	s.Recorder.Record(observe.Event{Kind: observe.Refusal, Outcome: observe.Refused, Reason: refused.reason})
	refused.answer(w, r)
}

// answer sends the refusal. The client may be gone, and then there is nobody to tell of a failure.
func (r *refusal) answer(w http.ResponseWriter, request *http.Request) {
	control, unread := http.NewResponseController(w), request.ContentLength != 0
	if unread {
		w.Header().Set("Connection", "close")
		_ = control.EnableFullDuplex()
	}
	_ = control.SetWriteDeadline(time.Now().Add(lingerTimeout))
	writeJSON(w, r.status, map[string]string{"error": r.message})
	if unread && control.Flush() == nil && control.SetReadDeadline(time.Now().Add(lingerTimeout)) == nil {
		_, _ = io.Copy(io.Discard, request.Body)
	}
}

func writeJSON[T map[string]string | receipt](w http.ResponseWriter, status int, value T) {
	body, _ := json.Marshal(value) // these types always encode
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n'))
}
