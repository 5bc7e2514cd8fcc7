package upstream

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/wire"
)

// A stateless caller cannot be asked during a call. So when an older upstream asks, its call is parked here,
// and the caller gets an input_required result whose requestState leads its retry back to this replica.
const (
	inputRequired = "input_required"
	// parkedPrefix tells our requestState from a stateless upstream's own, and holds the version of its format.
	parkedPrefix               = "evamcp.1."
	parkedPurpose seal.Purpose = "parked call"
)

var (
	errNotParked = wire.Errorf(wire.CodeInvalidParams, "requestState is not valid for this request, or has expired; make the call again without it")
	errNoRetry   = errors.New("the client did not come back with its answer")
)

func mayAsk(method string) bool {
	return method == "tools/call" || method == "prompts/get" || method == "resources/read"
}

// parking holds the calls that await a retry, by id.
type parking struct {
	mu    sync.Mutex
	calls map[string]*parkedCall
}

func (p *parking) put(id string, call *parkedCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls[id], call.expires = call, time.Now().Add(call.patience)
}

// take returns a call once, and only to a retry of the same subject.
func (p *parking) take(id, subject string) *parkedCall {
	p.mu.Lock()
	defer p.mu.Unlock()
	call := p.calls[id]
	if call == nil || call.subject != subject {
		return nil
	}
	delete(p.calls, id)
	return call
}

func (p *parking) sweep(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, call := range p.calls {
		if now.After(call.expires) {
			delete(p.calls, id)
			call.cancel(errNoRetry)
		}
	}
}

// parkedCall is a call that runs apart from the requests that attend it. It is the source.Client of that call.
type parkedCall struct {
	// subject is who called what. A retry must agree.
	subject   string
	patience  time.Duration
	expires   time.Time
	cancel    context.CancelCauseFunc
	questions chan *question
	// open is the question that the caller has been given, and asked counts them.
	open  *question
	asked int

	done   chan struct{}
	result source.Result
	err    error

	mu        sync.Mutex
	attendant source.Client
}

type question struct {
	request []byte
	answer  chan []byte
}

func subjectOf(e errand) string {
	return strings.Join([]string{e.caller.Primary.UID, e.caller.IDs(), e.method, e.params.Text("name"), e.params.Text("uri")}, "\x00")
}

// park performs a call in the background, and attends it until it ends or asks.
func (inst *instance) park(ctx context.Context, e errand, result *source.Result) error {
	u := inst.upstream
	call := &parkedCall{
		subject: subjectOf(e), patience: max(inst.plan.IdleTimeout, inst.plan.Timeout),
		questions: make(chan *question), done: make(chan struct{}), attendant: e.client,
	}
	detached := e
	detached.client = call
	detached.params, _ = wire.ParseObject(e.params.AppendTo(nil)) // a copy, which outlives the request
	var callCtx context.Context
	callCtx, call.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	u.mu.Lock()
	inst.calls++
	u.mu.Unlock()
	if !u.relay.spawn(func() {
		defer close(call.done)
		defer call.cancel(nil)
		if call.err = inst.perform(callCtx, detached, &call.result); call.err != nil {
			call.err = u.blame(inst.explain(callCtx, call.err))
		}
		inst.release(call.err == nil)
	}) {
		inst.release(false)
		call.cancel(nil)
		return errShutdown
	}
	if err := u.relay.attend(ctx, call, e.client, result); err != nil {
		return ownError{err} // it has been explained
	}
	return nil
}

func (c *parkedCall) Notify(method string, params []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attendant != nil {
		c.attendant.Notify(method, params)
	}
}

func (c *parkedCall) Ask(ctx context.Context, method string, params []byte) ([]byte, error) {
	request := wire.Object{}.With("method", wire.AppendText(nil, method))
	if params != nil {
		request = request.With("params", params)
	}
	q := &question{request: request.AppendTo(nil), answer: make(chan []byte, 1)}
	select {
	case c.questions <- q:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	select {
	case answer := <-q.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *parkedCall) setAttendant(client source.Client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attendant = client
}

func (r *Relay) attend(ctx context.Context, call *parkedCall, client source.Client, result *source.Result) error {
	call.setAttendant(client)
	defer call.setAttendant(nil)
	if call.open == nil {
		select {
		case <-call.done:
			result.Raw(call.result.JSON)
			result.IsError = call.result.IsError
			return call.err
		case <-ctx.Done():
			call.cancel(context.Cause(ctx))
			return context.Cause(ctx)
		case call.open = <-call.questions:
			call.asked++
		}
	}
	id := rand.Text()
	result.Raw(wire.Object{}.
		With("resultType", wire.AppendText(nil, inputRequired)).
		With("inputRequests", wire.Object{}.With(call.questionKey(), call.open.request).AppendTo(nil)).
		With("requestState", wire.AppendText(nil, parkedPrefix+r.Ring.Seal(parkedPurpose, []byte(id+" "+r.Self)))).AppendTo(nil))
	r.parking.put(id, call)
	return nil
}

func (c *parkedCall) questionKey() string { return "question-" + strconv.Itoa(c.asked) }

func parkedToken(params wire.Object) (token string, ours bool) {
	return strings.CutPrefix(params.Text("requestState"), parkedPrefix)
}

// openParked returns the id of a parked call and the replica that holds it.
func (r *Relay) openParked(token string) (id, home string) {
	contents, _ := r.Ring.Open(parkedPurpose, token) // an empty id finds no call
	id, home, _ = strings.Cut(string(contents), " ")
	return id, home
}

// resume gives a parked call its answer. A retry that lacks one is asked again.
func (r *Relay) resume(ctx context.Context, e errand, token string, result *source.Result) error {
	id, _ := r.openParked(token)
	call := r.parking.take(id, subjectOf(e))
	if call == nil {
		return errNotParked
	}
	if answer := e.params.Object("inputResponses").Get(call.questionKey()); answer != nil {
		call.setAttendant(e.client)
		call.open.answer <- bytes.Clone(answer)
		call.open = nil
	}
	return r.attend(ctx, call, e.client, result)
}
