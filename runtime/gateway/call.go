package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"runtime/debug"
	"time"

	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

// call is one request in flight.
type call struct {
	source.Request
	exchange *Exchange
	state    *state
	client   client
	result   source.Result
	event    observe.Event // has a Kind if the request is audited
	span     observe.Span

	ctx    context.Context
	cancel context.CancelCauseFunc // nil in a brief exchange
}

func (c *call) start(ctx context.Context, e *Exchange, message *wire.Message, out Sender) {
	c.exchange, c.state = e, e.state
	c.client = client{questions: &e.gateway.questions, chat: e.caller.Chat, out: out}
	c.Request = source.Request{Caller: e.caller, Message: message, Header: e.header, Client: &c.client}
	switch {
	case e.Brief():
		c.ctx = ctx
		return
	case c.Primary != nil:
		c.ctx, c.cancel = c.Primary.Within(ctx)
	default:
		c.ctx, c.cancel = context.WithCancelCause(ctx)
	}
	e.gateway.calls.add(e.chat, c)
}

// finish runs the request and appends its response.
func (c *call) finish(dst []byte) (response []byte, status int) {
	if c.cancel != nil {
		defer c.cancel(nil)
		defer c.exchange.gateway.calls.remove(c.exchange.chat, c)
	}
	c.result.JSON = wire.BeginResult(dst, c.Message.ID)
	start := len(c.result.JSON)
	err := context.Cause(c.ctx)
	if err == nil {
		err = c.run()
	}
	if cause := context.Cause(c.ctx); cause != nil {
		err = cause
	}
	c.record(err)
	if c.abandoned() {
		return dst, http.StatusOK
	}
	failure := c.report(err, start)
	if failure == nil && c.Revision.Stateless() {
		failure = c.report(c.stamp(start), start)
	}
	if failure == nil {
		return append(c.result.JSON, '}'), http.StatusOK
	}
	status = http.StatusOK
	if c.Revision.Stateless() {
		status = cmp.Or(failure.Status, statelessStatus(failure.Code))
	}
	return wire.AppendError(dst, c.Message.ID, failure), status
}

// abandoned reports whether the client cancelled or left, and so gets no response.
func (c *call) abandoned() bool { return errors.Is(context.Cause(c.ctx), context.Canceled) }

// run keeps a panic to one call: over SSE and stdio, nothing else would stop it from ending every tenant's.
func (c *call) run() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.exchange.gateway.log.Error("a request panicked", "method", c.Message.Method, "cause", cause, "stack", string(debug.Stack()))
			err = wire.Errorf(wire.CodeInternal, "the server failed; its log has the cause")
		}
	}()
	return c.route(c.ctx)
}

// report writes a tool's error as its result, and returns any other as a JSON-RPC error.
func (c *call) report(err error, start int) *wire.Error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if c.Primary != nil {
		text = c.Primary.Mask(text)
	}
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		masked := *failure
		masked.Message = text
		return &masked
	}
	if c.Message.Method == "tools/call" {
		c.result.JSON = c.result.JSON[:start]
		c.result.Fail(text)
		return nil
	}
	if refusalReason(err) != "" {
		return wire.Errorf(wire.CodeRefused, "%s", text)
	}
	return wire.Errorf(wire.CodeInternal, "%s", text)
}

// observe starts the audit line and the span of a request that does work for a tenant.
func (c *call) observe(ctx context.Context, kind observe.Kind) context.Context {
	c.event = observe.Event{Kind: kind, Chat: c.exchange.chat, Start: time.Now()}
	if c.Primary != nil {
		c.event.Tenant = c.Primary.ID
	}
	ctx, c.span = c.exchange.gateway.recorder.StartSpan(ctx, c.Header, c.Message)
	return ctx
}

func (c *call) record(err error) {
	if c.event.Kind == "" {
		return
	}
	c.event.Reason = cmp.Or(c.event.Reason, refusalReason(err))
	switch {
	case c.abandoned():
		c.event.Outcome = observe.Cancelled
	case c.event.Reason != "":
		c.event.Outcome = observe.Refused
	case err != nil || c.result.IsError:
		c.event.Outcome = observe.Failed
	default:
		c.event.Outcome = observe.OK
	}
	c.span.End(&c.event)
	c.exchange.gateway.recorder.Record(c.event)
}

func refusalReason(err error) string {
	if err == nil {
		return ""
	}
	if refused, ok := errors.AsType[*tenant.RefusedError](err); ok {
		return refused.Rule
	}
	if _, revoked := errors.AsType[*tenant.RevokedError](err); revoked {
		return "tenant"
	}
	return ""
}
