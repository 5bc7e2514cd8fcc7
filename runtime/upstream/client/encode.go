package client

import (
	"bytes"
	"slices"
	"strconv"

	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/wire"
)

const (
	keyMeta  = "_meta"
	keyToken = "progressToken"
)

// encode writes a call's request. The values of its params are copied, not read.
func (c *Conn) encode(call *call) (*wire.Buffer, error) {
	var room [20]byte
	id := strconv.AppendUint(room[:0], call.id, 10)
	meta, err := c.meta(call)
	if err != nil {
		return nil, err
	}
	params := call.Params
	if len(meta) > 0 {
		params = params.With(keyMeta, meta.AppendTo(nil))
	} else if meta != nil {
		params = params.Without(keyMeta)
	}
	message := wire.NewBuffer()
	head := wire.AppendRequest(message.Bytes, id, call.Method, nil)
	message.Bytes = append(params.AppendTo(append(head[:len(head)-1], `,"params":`...)), '}')
	return message, nil
}

// meta returns the _meta to send in place of the caller's, or nil to leave that as it is.
func (c *Conn) meta(call *call) (wire.Object, error) {
	var meta wire.Object
	if raw := call.Params.Get(keyMeta); raw != nil && string(raw) != "null" {
		var err error
		if meta, err = wire.ParseObject(raw); err != nil {
			return nil, wire.Errorf(wire.CodeInvalidParams, "_meta is not valid: %v", err)
		}
		if len(meta) == 0 {
			meta = nil
		}
		meta = call.swapToken(meta)
	}
	meta, _ = observe.InjectMeta(call.ctx, meta)
	if !c.Stateless() {
		return meta.Without(wire.MetaRevision, wire.MetaCapabilities, wire.MetaClientInfo, wire.MetaLogLevel), nil
	}
	meta = meta.With(wire.MetaRevision, wire.AppendText(nil, string(c.Hello.Revision)))
	if meta.Get(wire.MetaCapabilities) == nil {
		meta = meta.With(wire.MetaCapabilities, orEmpty(call.Capabilities)).With(wire.MetaClientInfo, clientInfo)
	}
	if call.LogLevel != "" {
		meta = meta.With(wire.MetaLogLevel, wire.AppendText(nil, call.LogLevel))
	}
	return meta, nil
}

// swapToken puts the call's id in place of the caller's progress token, which another caller may use too.
func (call *call) swapToken(meta wire.Object) wire.Object {
	token := meta.Get(keyToken)
	// A server that matches keys in any case must not find a token of the caller's choice.
	meta = slices.DeleteFunc(meta, func(member wire.Member) bool {
		return string(member.Key) != keyToken && bytes.EqualFold(member.Key, []byte(keyToken))
	})
	if token == nil || string(token) == "null" {
		return meta
	}
	call.mu.Lock()
	call.token = token
	call.mu.Unlock()
	return meta.With(keyToken, strconv.AppendUint(nil, call.id, 10))
}

func orEmpty(object []byte) []byte {
	if len(object) == 0 {
		return []byte("{}")
	}
	return object
}
