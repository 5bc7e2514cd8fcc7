package link

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/tenant"
)

const (
	defaultStallTimeout = time.Minute
	// stepSize is how much of a download must leave within the stall timeout.
	stepSize = 256 << 10
)

// transfer is one request's connection, watched: reading and writing end when the client stalls
// or the tenant is revoked. It is the request's body and its ResponseWriter.
type transfer struct {
	http.ResponseWriter
	ctx     context.Context
	request *http.Request
	tenant  *tenant.Tenant

	control  *http.ResponseController
	stall    time.Duration
	moved    atomic.Int64
	status   int
	sendErr  error
	received bool

	mu      sync.Mutex // orders changes of the connection's deadlines
	over    bool
	stalled bool
}

func (s *Service) newTransfer(ctx context.Context, w http.ResponseWriter, r *http.Request, t *tenant.Tenant) *transfer {
	return &transfer{
		ResponseWriter: w, ctx: ctx, request: r, tenant: t,
		control: http.NewResponseController(w), stall: cmp.Or(s.StallTimeout, defaultStallTimeout),
	}
}

// transfer runs move, records the outcome, and answers a failure. It reports whether move succeeded.
func (s *Service) transfer(w http.ResponseWriter, r *http.Request, t *tenant.Tenant, direction Direction, move func(*transfer) error) bool {
	ctx, cancel := t.Within(r.Context())
	defer cancel(nil)
	x := s.newTransfer(ctx, w, r, t)
	event := observe.Event{Kind: observe.Kind(direction), Outcome: observe.OK, Tenant: t.ID, Start: time.Now()}
	stop := context.AfterFunc(ctx, x.interrupt)
	err := move(x)
	stop()
	err = x.finish(cmp.Or(x.sendErr, err))
	event.Bytes = x.moved.Load()
	if err == nil {
		if x.status >= http.StatusBadRequest {
			event.Outcome = observe.Failed
		}
		s.Recorder.Record(event)
		return true
	}
	refused := refusalFor(err)
	event.Outcome, event.Reason = refused.outcome(), refused.reason
	s.Recorder.Record(event)
	if x.status != 0 {
		panic(http.ErrAbortHandler) // the connection is cut, so that a part never looks like the whole
	}
	refused.answer(w, r)
	return false
}

// interrupt wakes a read or write that is blocked.
func (x *transfer) interrupt() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.over {
		_, _ = x.control.SetReadDeadline(time.Now()), x.control.SetWriteDeadline(time.Now())
	}
}

// end leaves the connection alone from now on, and reports whether the client had stalled.
func (x *transfer) end() (stalled bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.over = true
	return x.stalled
}

// finish returns the first cause of a failure: any fault of the connection cancels ctx too.
func (x *transfer) finish(err error) error {
	switch stalled := x.end(); {
	case err == nil:
		return nil
	case x.tenant.Life().Err() != nil:
		return errRevoked
	case stalled:
		return errStalled
	case x.ctx.Err() != nil:
		return errCancelled
	}
	return err
}

// allow gives the next read or write its time. A connection that has no deadlines goes without.
func (x *transfer) allow(setDeadline func(time.Time) error) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.over {
		return errCancelled
	}
	if x.ctx.Err() == nil {
		_ = setDeadline(time.Now().Add(x.stall))
	}
	return x.ctx.Err()
}

func (x *transfer) note(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		x.mu.Lock()
		x.stalled = true
		x.mu.Unlock()
	}
	return err
}

// Read reads the request's body.
func (x *transfer) Read(buffer []byte) (int, error) {
	// After the body the server waits on the connection itself, and a deadline would end the request.
	if x.received {
		return 0, io.EOF
	}
	if err := x.allow(x.control.SetReadDeadline); err != nil {
		return 0, err
	}
	n, err := x.request.Body.Read(buffer)
	x.moved.Add(int64(n))
	x.received = errors.Is(err, io.EOF)
	return n, x.note(err)
}

// WriteHeader implements http.ResponseWriter.
func (x *transfer) WriteHeader(status int) {
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

// ReadFrom sends in steps, each a plain limit on the source, which net/http hands to sendfile.
func (x *transfer) ReadFrom(source io.Reader) (sent int64, err error) {
	rest, sized := source.(*io.LimitedReader)
	if !sized {
		rest = &io.LimitedReader{R: source, N: 1<<63 - 1}
	}
	for rest.N > 0 && x.sendErr == nil {
		if x.sendErr = x.allow(x.control.SetWriteDeadline); x.sendErr != nil {
			break
		}
		step := min(rest.N, stepSize)
		n, err := io.Copy(x.ResponseWriter, io.LimitReader(rest.R, step))
		rest.N, sent = rest.N-n, sent+n
		if err == nil && n < step {
			if !sized {
				break
			}
			err = io.ErrUnexpectedEOF
		}
		x.sendErr = x.note(err)
	}
	if x.request.ContentLength == 0 {
		x.moved.Add(sent)
	}
	return sent, x.sendErr
}
