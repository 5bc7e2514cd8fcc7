package gateway

import (
	"context"
	"slices"
	"sync"

	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/wire"
)

const (
	resourceUpdated  = "notifications/resources/updated"
	maxSubscriptions = 1000
)

// listChanges are the notifications that a subscriptions/listen request can opt in to by a flag.
var listChanges = []struct{ flag, capability, method string }{
	{"toolsListChanged", "tools", toolsChanged},
	{"promptsListChanged", "prompts", "notifications/prompts/list_changed"},
	{"resourcesListChanged", "resources", "notifications/resources/list_changed"},
}

// subscription is the source.Client of a subscriptions/listen request. It passes on what was agreed, tagged with the request's id.
type subscription struct {
	client
	id []byte

	mu      sync.Mutex
	methods []string // none before the acknowledgement, which must come first, or after the end
}

func (s *subscription) Notify(method string, params []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.methods, method) {
		fields, _ := wire.ParseObject(params)
		s.client.Notify(method, s.tag(fields))
	}
}

func (s *subscription) tag(fields wire.Object) []byte {
	return fields.With("_meta", fields.Object("_meta").With(wire.MetaSubscriptionID, s.id).AppendTo(nil)).AppendTo(nil)
}

func (s *subscription) acknowledge(agreed wire.Object, methods []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client.Notify("notifications/subscriptions/acknowledged", s.tag(wire.Object{}.With("notifications", agreed.AppendTo(nil))))
	s.methods = methods
}

func (s *subscription) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.methods = nil
}

// listen serves subscriptions/listen as a chat of its own, which lasts as long as the request.
func (c *call) listen(ctx context.Context) error {
	wanted := c.Message.Fields.Settings("notifications")
	uris, _ := wire.ParseShortArray(wanted.Get("resourceSubscriptions"), maxSubscriptions)
	if wanted == nil || len(uris) > maxSubscriptions {
		return wire.Errorf(wire.CodeInvalidParams, `"notifications" must be an object, with at most %d resourceSubscriptions`, maxSubscriptions)
	}
	gateway, caller := c.exchange.gateway, *c.Caller
	caller.Chat = newChat()
	sub := &subscription{client: c.client, id: c.Message.ID}
	stream := &Stream{chat: caller.Chat, claims: c.exchange.claims, client: sub}
	if c.Primary != nil {
		stream.primaryUID = c.Primary.UID
	}
	defer sub.end()
	defer gateway.streams.open(stream).Close()

	agreed, methods := agreeOnLists(wanted, c.offer(ctx).Capabilities)
	if c.state.Relay != nil && c.Primary != nil {
		defer c.state.Relay.EndChat(caller.Chat)
		if subscribed := c.subscribe(ctx, &caller, sub, uris); subscribed != nil {
			agreed, methods = agreed.With("resourceSubscriptions", subscribed), append(methods, resourceUpdated)
		}
	}
	sub.acknowledge(agreed, methods)
	if len(methods) > 0 {
		select {
		case <-ctx.Done():
		case <-stream.Done():
		case <-gateway.draining.Done():
		}
	}
	c.result.Raw(sub.tag(nil))
	return nil
}

func agreeOnLists(wanted, capabilities wire.Object) (agreed wire.Object, methods []string) {
	for _, change := range listChanges {
		if yes := wanted.Get(change.flag); string(yes) == "true" && string(capabilities.Object(change.capability).Get("listChanged")) == "true" {
			agreed, methods = agreed.With(change.flag, yes), append(methods, change.method)
		}
	}
	return agreed, methods
}

// subscribe returns the raw array of the URIs that an upstream accepted, or nil if there are none.
func (c *call) subscribe(ctx context.Context, caller *source.Caller, client source.Client, uris [][]byte) []byte {
	var accepted []byte
	for _, uri := range uris {
		fields := wire.Object{}.With("uri", uri)
		message := &wire.Message{ID: c.Message.ID, Method: "resources/subscribe", Params: fields.AppendTo(nil), Fields: fields}
		if c.state.Relay.Handle(ctx, &source.Request{Caller: caller, Message: message, Client: client}, new(source.Result)) == nil {
			accepted = append(append(accepted, ','), uri...)
		}
	}
	if accepted == nil {
		return nil
	}
	accepted[0] = '['
	return append(accepted, ']')
}
