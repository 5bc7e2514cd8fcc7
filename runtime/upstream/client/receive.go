package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"evamcp.dev/operator/runtime/wire"
)

// Methods that a connection sends or handles itself.
const (
	methodInitialize   = "initialize"
	methodInitialized  = "notifications/initialized"
	methodDiscover     = "server/discover"
	methodPing         = "ping"
	methodListen       = "subscriptions/listen"
	methodAcknowledged = "notifications/subscriptions/acknowledged"
	methodCancelled    = "notifications/cancelled"
	methodProgress     = "notifications/progress"
)

// MethodUpdated is the notification that a resource has changed.
const MethodUpdated = "notifications/resources/updated"

// maxQuestions is how many of a server's questions may await an answer. More are refused, and past twice as many, dropped.
const maxQuestions = 256

var errManyQuestions = fmt.Errorf("the limit of %d open questions is reached; ask again later", maxQuestions)

// audience knows whether a connection has only ever served one chat. On a stream that all calls
// share, nothing else shows whom a message is for: it may be the late work of a finished call.
type audience struct {
	chat          string
	begun, plural bool
}

func (a *audience) add(chat string) {
	a.plural = a.plural || a.begun && (chat == "" || chat != a.chat)
	a.chat, a.begun = chat, true
}

// receive takes over buffer, which holds data. The origin is the call on whose own stream it came, or nil.
// It returns an error if data is not a message.
func (c *Conn) receive(buffer *wire.Buffer, data []byte, origin *call) error {
	message, invalid := wire.Parse(data)
	if invalid == nil && message.Method == "" {
		c.deliver(Reply{message, buffer}, origin)
		return nil
	}
	defer buffer.Release()
	switch {
	case invalid != nil:
		err := unreadable(invalid)
		c.skip(data, err, origin)
		return err
	case message.IsRequest():
		c.question(message, origin)
	default:
		c.notification(message, origin)
	}
	c.countNoise(1)
	return nil
}

func (c *Conn) deliver(reply Reply, origin *call) {
	c.mu.Lock()
	call := c.callWithID(reply.ID)
	if call == nil && reply.Error != nil {
		call = origin // a server that could not read a request does not know its id
	}
	if call != nil {
		c.noise.count = 0
	}
	c.mu.Unlock()
	switch {
	case call == nil:
		c.countNoise(1)
	case reply.Error == nil && reply.Result[0] != '{':
		call.cancel(unreadable(errors.New("its result is not an object")))
	default:
		select {
		case call.reply <- reply:
			return
		default:
		}
	}
	reply.Release()
}

func (c *Conn) notification(message *wire.Message, origin *call) {
	switch method := message.Method; {
	case method == methodProgress:
		c.progress(message.Fields)
	case method == methodCancelled:
		c.withdraw(string(message.Fields.Get("requestId")))
	case method == methodAcknowledged:
		c.mu.Lock()
		call := c.callWithID(message.Fields.Object(keyMeta).Get(wire.MetaSubscriptionID))
		c.mu.Unlock()
		if call != nil && call.endless {
			call.notify(method, message.Params)
		}
	case method == MethodUpdated || strings.HasSuffix(method, "/list_changed"):
		c.options.Listener.Notify(method, withoutSubscription(message))
	case !c.tie(origin).notify(method, message.Params):
		c.options.Listener.Notify(method, message.Params)
	}
}

// withoutSubscription returns a notification's params without the id of our own subscription.
func withoutSubscription(message *wire.Message) []byte {
	meta := message.Fields.Object(keyMeta)
	if meta.Get(wire.MetaSubscriptionID) == nil {
		return message.Params
	}
	return message.Fields.With(keyMeta, meta.Without(wire.MetaSubscriptionID).AppendTo(nil)).AppendTo(nil)
}

func (c *Conn) progress(params wire.Object) {
	c.mu.Lock()
	call := c.callWithID(bytes.Trim(params.Get(keyToken), `"`))
	c.mu.Unlock()
	if call == nil {
		return
	}
	call.mu.Lock()
	defer call.mu.Unlock()
	c.extend(call)
	if !call.over && call.token != nil && call.Listener != nil {
		call.Listener.Notify(methodProgress, params.With(keyToken, call.token).AppendTo(nil))
	}
}

// tie returns the call through which a message can reach the chat that it is for, or nil.
func (c *Conn) tie(origin *call) *call {
	if origin != nil && origin.Listener != nil && !origin.endless {
		return origin
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if origin != nil || c.audience.plural {
		return nil
	}
	var newest *call
	for _, call := range c.calls {
		if call.Listener != nil && !call.endless && (newest == nil || call.id > newest.id) {
			newest = call
		}
	}
	return newest
}

// notify reports false if there is no call, or it is over.
func (call *call) notify(method string, params []byte) bool {
	if call == nil {
		return false
	}
	call.mu.Lock()
	defer call.mu.Unlock()
	if !call.over {
		call.Listener.Notify(method, params)
	}
	return !call.over
}

// question answers a server's request in the background.
func (c *Conn) question(message *wire.Message, origin *call) {
	id, method, params := string(message.ID), message.Method, bytes.Clone(message.Params)
	target := c.tie(origin)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil || len(c.questions) >= 2*maxQuestions || c.questions[id] != nil {
		return
	}
	ctx, cancel := context.WithCancel(c.life)
	c.questions[id] = cancel
	excess := len(c.questions) > maxQuestions
	c.background.Go(func() {
		defer func() {
			cancel()
			c.mu.Lock()
			delete(c.questions, id)
			c.mu.Unlock()
		}()
		if excess {
			c.post(response([]byte(id), nil, errManyQuestions))
		} else if result, err := c.answer(ctx, method, params, target); ctx.Err() == nil {
			c.post(response([]byte(id), result, err))
		}
	})
}

func (c *Conn) withdraw(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.questions[id]; cancel != nil {
		cancel()
	}
}

func (c *Conn) answer(ctx context.Context, method string, params []byte, target *call) ([]byte, error) {
	if method == methodPing {
		return []byte("{}"), nil
	}
	for ; target != nil; target = c.tie(nil) {
		// A call that is answered while the question is open was not waiting for it: ask again another way.
		if result, err := c.askThrough(ctx, target, method, params); !errors.Is(err, errAnswered) {
			return result, err
		}
	}
	return c.options.Listener.Ask(ctx, method, params)
}

func (c *Conn) askThrough(ctx context.Context, call *call, method string, params []byte) ([]byte, error) {
	if !c.countQuestion(call, 1) {
		return nil, errAnswered
	}
	defer c.countQuestion(call, -1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(call.ctx, cancel)()
	result, err := call.Listener.Ask(ctx, method, params)
	if err != nil && call.ctx.Err() != nil {
		return nil, context.Cause(call.ctx)
	}
	return result, err
}

// countQuestion notes that a question of a call is opened or closed. None is opened once the call is over.
func (c *Conn) countQuestion(call *call, change int) bool {
	call.mu.Lock()
	defer call.mu.Unlock()
	if call.over && change > 0 {
		return false
	}
	call.open += change
	call.asking.Add(change)
	c.extend(call)
	return true
}

func response(id, result []byte, err error) *wire.Buffer {
	message := wire.NewBuffer()
	if err == nil {
		message.Bytes = wire.AppendResult(message.Bytes, id, result)
		return message
	}
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok {
		refusal = wire.Errorf(wire.CodeInternal, "%v", err)
	}
	message.Bytes = wire.AppendError(message.Bytes, id, refusal)
	return message
}
