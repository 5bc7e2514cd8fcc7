package upstream

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/upstream/client"
	"evamcp.dev/operator/runtime/wire"
)

// maxSubscriptions is how many resources of one upstream a chat may subscribe to.
const maxSubscriptions = 1000

// chat is what a chat has asked an upstream to remember. It outlasts instances. Most chats have none.
type chat struct {
	caller   *source.Caller
	lastUsed time.Time
	level    string
	// subscriptions holds, by URI, the instance that was told.
	subscriptions map[string]*instance
	// restoreAt is the earliest time to tell a new instance.
	restoreAt time.Time
}

// watch is an instance's subscription to one resource.
type watch struct {
	chats       map[string]bool
	unsubscribe func(context.Context) error
}

// remember returns a caller's chat. The caller holds u.mu.
func (u *upstream) remember(caller *source.Caller) *chat {
	c := u.chats[caller.Chat]
	if c == nil {
		c = &chat{subscriptions: map[string]*instance{}}
		u.chats[caller.Chat] = c
	}
	c.caller, c.lastUsed = caller, time.Now()
	return c
}

func (u *upstream) logLevel(chat string) string {
	u.mu.Lock()
	defer u.mu.Unlock()
	c := u.chats[chat]
	if c == nil {
		return ""
	}
	c.lastUsed = time.Now()
	return c.level
}

// ownInstance returns a chat's own instance if it has started, or nil.
func (u *upstream) ownInstance(chat string) *instance {
	u.mu.Lock()
	defer u.mu.Unlock()
	if inst := u.instances[instanceKey{chat: chat}]; inst != nil && inst.conn != nil {
		return inst
	}
	return nil
}

// setLogLevel starts nothing: an instance is told the level with the chat's next call.
func (r *Relay) setLogLevel(ctx context.Context, caller *source.Caller, level string) error {
	if !slices.Contains(logLevels, level) {
		return wire.Errorf(wire.CodeInvalidParams, `"level" must be one of %s`, strings.Join(logLevels, ", "))
	}
	if caller.Chat == "" {
		return nil
	}
	for _, u := range r.upstreams() {
		u.mu.Lock()
		u.remember(caller).level = level
		u.mu.Unlock()
		if inst := u.ownInstance(caller.Chat); inst != nil {
			inst.setLevel(ctx, level)
		}
	}
	return nil
}

func (u *upstream) subscribe(ctx context.Context, caller *source.Caller, uri string) error {
	if caller.Chat == "" || uri == "" {
		return wire.Errorf(wire.CodeInvalidParams, `a subscription needs a session and a "uri"`)
	}
	return u.with(ctx, caller, func(inst *instance) error {
		inst.settings.Lock()
		defer inst.settings.Unlock()
		u.mu.Lock()
		w, full := inst.watches[uri], len(u.remember(caller).subscriptions) >= maxSubscriptions
		u.mu.Unlock()
		if w == nil && full {
			return wire.Errorf(wire.CodeInvalidParams, "the limit of %d subscriptions is reached; end one first", maxSubscriptions)
		}
		if w == nil {
			unsubscribe, err := inst.conn.Subscribe(ctx, caller.Chat, uri)
			if refusal, ok := errors.AsType[*wire.Error](err); ok {
				return &wire.Error{Code: refusal.Code, Message: inst.mask(refusal.Message)}
			} else if err != nil {
				return err
			}
			w = &watch{chats: map[string]bool{}, unsubscribe: unsubscribe}
		}
		u.mu.Lock()
		defer u.mu.Unlock()
		inst.watches[uri], w.chats[caller.Chat], u.remember(caller).subscriptions[uri] = w, true, inst
		return nil
	})
}

func (u *upstream) unsubscribe(ctx context.Context, chat, uri string) {
	u.mu.Lock()
	var inst *instance
	if c := u.chats[chat]; c != nil {
		inst = c.subscriptions[uri]
		delete(c.subscriptions, uri)
	}
	u.mu.Unlock()
	if inst != nil {
		inst.unwatch(ctx, chat, uri)
	}
}

// unwatch ends the server's subscription with that of the last chat.
func (inst *instance) unwatch(ctx context.Context, chat, uri string) {
	inst.settings.Lock()
	defer inst.settings.Unlock()
	inst.upstream.mu.Lock()
	w := inst.watches[uri]
	if w != nil {
		delete(w.chats, chat)
	}
	last := w != nil && len(w.chats) == 0
	if last {
		delete(inst.watches, uri)
	}
	inst.upstream.mu.Unlock()
	if last {
		_ = w.unsubscribe(ctx) // if it goes on, its notifications reach nobody
	}
}

// updated tells the chats that subscribe to a resource, or to one that holds it, of its change.
func (inst *instance) updated(params []byte) {
	fields, _ := wire.ParseObject(params)
	uri, chats := fields.Text("uri"), map[string]bool{}
	inst.upstream.mu.Lock()
	for watched, w := range inst.watches {
		if uri == watched || strings.HasPrefix(uri, strings.TrimSuffix(watched, "/")+"/") {
			maps.Copy(chats, w.chats)
		}
	}
	inst.upstream.mu.Unlock()
	for chat := range chats {
		inst.upstream.relay.Chats.Client(chat).Notify(client.MethodUpdated, params)
	}
}

// EndChat implements source.Relay.
func (r *Relay) EndChat(chat string) {
	for _, u := range r.upstreams() {
		u.endChat(chat)
	}
}

func (u *upstream) endChat(chat string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if inst := u.instances[instanceKey{chat: chat}]; inst != nil {
		inst.stop(errChatOver)
		inst.retire()
	}
	u.forget(chat)
}

// forget drops what a chat has asked to be remembered. The caller holds u.mu.
func (u *upstream) forget(chat string) {
	c := u.chats[chat]
	if delete(u.chats, chat); c == nil || len(c.subscriptions) == 0 {
		return
	}
	u.relay.spawn(func() {
		for uri, inst := range c.subscriptions {
			inst.unwatch(inst.life, chat, uri)
		}
	})
}

// sweepChats forgets abandoned chats, and subscribes again for those whose instance has gone. The caller holds u.mu.
func (u *upstream) sweepChats(now time.Time, idleTimeout time.Duration) {
	const restoreEvery = 2 * time.Second
	for id, c := range u.chats {
		listening := u.relay.Chats.Listening(id)
		if revoked(c.caller.Primary) || !listening && now.Sub(c.lastUsed) > idleTimeout {
			u.forget(id)
			continue
		}
		var lost []string
		for uri, inst := range c.subscriptions {
			if inst.retired {
				lost = append(lost, uri)
			}
		}
		if listening && len(lost) > 0 && now.After(c.restoreAt) {
			c.restoreAt = now.Add(u.plan().startTimeout())
			caller := *c.caller
			caller.Allowed = slices.DeleteFunc(slices.Clone(caller.Allowed), revoked)
			u.relay.spawn(func() {
				u.restore(&caller, lost)
				u.mu.Lock()
				defer u.mu.Unlock()
				c.restoreAt = time.Now().Add(restoreEvery)
			})
		}
	}
}

func (u *upstream) restore(caller *source.Caller, uris []string) {
	for _, uri := range uris {
		switch err := u.subscribe(u.life, caller, uri); {
		case errors.As(err, new(*wire.Error)):
			u.unsubscribe(u.life, caller.Chat, uri) // the resource is gone
		case err != nil:
			return
		}
	}
}
