package gateway

import (
	"context"
	"net/http"

	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/wire"
)

// maxBatch is the most messages in one JSON-RPC batch.
const maxBatch = 100

// Exchange is one message, or one batch, on its way through the pipeline: Receive, Start, Finish.
// It points into the bytes that it was read from.
type Exchange struct {
	gateway *Gateway
	state   *state
	// caller is apart because sources may keep it, and must not keep the message with it.
	caller   *source.Caller
	claims   Claims
	chat     string // the connection's, also when the request is stateless
	header   http.Header
	messages []*wire.Message
	batch    bool
	calls    []call

	oneMessage [1]*wire.Message // room for the usual case, to save an allocation
}

// Receive reads data and checks it against the session, which an initialize request changes.
// The header is nil over stdio. The Exchange is never nil, so that a refusal can carry its ID.
func (g *Gateway) Receive(s *Session, header http.Header, data []byte) (*Exchange, *wire.Error) {
	e := &Exchange{gateway: g, state: g.state.Load(), caller: new(source.Caller), claims: s.Claims, header: header}
	malformed := e.parse(data)
	if refusal := g.bind(e.state, s, e.caller); refusal != nil {
		return e, refusal
	}
	if malformed == nil {
		malformed = e.settle(s)
	}
	if malformed != nil {
		malformed.Status = http.StatusBadRequest
		return e, g.refuse("message", malformed)
	}
	e.chat = s.Chat
	return e, nil
}

func (e *Exchange) parse(data []byte) *wire.Error {
	items := [][]byte{data}
	if e.batch = wire.IsBatch(data); e.batch {
		var err error
		items, err = wire.ParseShortArray(data, maxBatch)
		if err == nil && len(items) == 0 || len(items) > maxBatch {
			return wire.Errorf(wire.CodeInvalidRequest, "a batch must hold from 1 to %d messages", maxBatch)
		}
		if err != nil {
			return wire.Errorf(wire.CodeParse, "%v", err)
		}
	}
	e.messages = e.oneMessage[:0]
	for _, item := range items {
		message, err := wire.Parse(item)
		if message != nil {
			e.messages = append(e.messages, message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settle finds the revision and the chat that the messages belong to.
func (e *Exchange) settle(s *Session) *wire.Error {
	for _, message := range e.messages {
		if refusal := e.readRevision(s, message); refusal != nil {
			return refusal
		}
		if e.batch && (e.caller.Revision > wire.Revision20250326 || message.Method == "initialize") {
			return wire.Errorf(wire.CodeInvalidRequest, "batches exist only up to MCP revision 2025-03-26, and cannot hold initialize; send one message at a time")
		}
	}
	switch {
	case e.Opens():
		s.negotiate(e.messages[0].Fields)
		e.caller.Chat, e.caller.Revision = s.Chat, s.revision
		if s.capabilities != nil {
			e.caller.Capabilities = s.capabilities
		}
	case s.Chat == "" && e.state.Relay != nil && !e.caller.Revision.Stateless():
		return wire.Errorf(wire.CodeInvalidRequest, "the %s header is missing; send initialize first, and repeat the header of its reply", wire.HeaderSession)
	}
	return nil
}

// Opens reports whether this is the initialize request of a session.
func (e *Exchange) Opens() bool {
	return e.messages[0].Method == "initialize" && e.messages[0].ID != nil && !e.caller.Revision.Stateless()
}

// ID is the id of a single request, or nil.
func (e *Exchange) ID() []byte {
	if e.batch || len(e.messages) == 0 {
		return nil
	}
	return e.messages[0].ID
}

// IsNotification reports whether this is one notification or response, to which nothing may be answered.
func (e *Exchange) IsNotification() bool {
	return !e.batch && len(e.messages) == 1 && (e.messages[0].Method == "") != (e.messages[0].ID == nil)
}

// Home returns the replica that must handle the exchange, or "" if any can.
func (e *Exchange) Home() string {
	if e.state.Relay == nil || e.caller.Primary == nil {
		return ""
	}
	for _, message := range e.messages {
		if e.relays(message) {
			if home := e.state.Relay.Home(e.caller, message); home != "" {
				return home
			}
		}
	}
	return ""
}

// relays reports whether a message goes to the upstreams. Answers and cancellations go to wherever their call is.
func (e *Exchange) relays(message *wire.Message) bool {
	switch message.Method {
	case "", "initialize", "server/discover", "ping", "subscriptions/listen", "notifications/initialized", "notifications/cancelled":
		return false
	case "tools/call":
		return e.state.ownTool(e.caller, message.Fields.Text("name")) == nil
	}
	return true
}

// Start delivers notifications and answers, and makes the requests cancellable, in the order of arrival.
// It returns how many requests Finish must answer, and whether an answer or a
// cancellation found no call here, so that it may be meant for another replica.
func (e *Exchange) Start(ctx context.Context, out Sender) (requests int, stray bool) {
	if !e.IsNotification() {
		e.calls = make([]call, 0, len(e.messages))
	}
	for _, message := range e.messages {
		if message.IsRequest() {
			e.calls = e.calls[:len(e.calls)+1]
			e.calls[len(e.calls)-1].start(ctx, e, message, out)
		} else if !e.deliver(message) {
			stray = e.chat != ""
		}
	}
	return len(e.calls), stray
}

func (e *Exchange) deliver(message *wire.Message) bool {
	switch {
	case message.Method == "":
		return e.gateway.questions.answer(e.chat, message)
	case message.Method == "notifications/cancelled":
		return e.gateway.calls.cancel(e.chat, message.Fields.Get("requestId"))
	case e.state.Relay != nil && e.caller.Primary != nil && e.relays(message):
		e.state.Relay.Notify(e.caller, message)
	}
	return true
}

// Brief reports whether this is one request that does no work for a tenant, and
// waits for nothing but a cold list. It needs neither cancelling nor keeping alive.
func (e *Exchange) Brief() bool {
	method := e.messages[0].Method
	return !e.batch && (method == "initialize" || method == "server/discover" || method == "tools/list" || method == "ping")
}

// Listens reports whether this is a subscriptions/listen request, which lasts until it is cancelled.
func (e *Exchange) Listens() bool { return !e.batch && e.messages[0].Method == "subscriptions/listen" }

// Finish runs the requests, and appends the response with its HTTP status. A cancelled request has none.
func (e *Exchange) Finish(dst []byte) (response []byte, status int) {
	if !e.batch {
		return e.calls[0].finish(dst)
	}
	start := len(dst)
	for i := range e.calls {
		if len(dst)-start > wire.MaxMessage {
			e.calls[i].cancel(wire.Errorf(wire.CodeInvalidRequest, "the batch's responses are above %d MiB; send this request alone", wire.MaxMessage>>20))
		}
		before := len(dst)
		if dst, _ = e.calls[i].finish(append(dst, ',')); len(dst) == before+1 {
			dst = dst[:before]
		}
	}
	if len(dst) > start {
		dst[start] = '['
		dst = append(dst, ']')
	}
	return dst, http.StatusOK
}
