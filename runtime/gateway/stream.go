package gateway

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/source"
)

const toolsChanged = "notifications/tools/list_changed"

// Stream is a chat's way for messages outside any request.
type Stream struct {
	table  *streamTable
	chat   string
	claims Claims
	client source.Client
	done   chan struct{}
	// primaryUID is empty in a source check, and while a stdio connection's tenant is not there.
	primaryUID string
}

// OpenStream makes out the stream of a session, in place of any other that it has on this replica.
func (g *Gateway) OpenStream(s *Session, out Sender) *Stream {
	return g.streams.open(&Stream{
		chat: s.Chat, claims: s.Claims, primaryUID: s.primaryUID,
		client: &client{questions: &g.questions, chat: s.Chat, out: out},
	})
}

// Done is closed when the stream must end: it was replaced or closed, or its token or tenant was withdrawn.
func (s *Stream) Done() <-chan struct{} { return s.done }

// Close ends the stream.
func (s *Stream) Close() {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if s.table.byChat[s.chat] == s {
		delete(s.table.byChat, s.chat)
		close(s.done)
	}
}

// Client implements source.Chats. It finds the stream anew for each message, since streams come and go.
func (g *Gateway) Client(chat string) source.Client { return chatClient{&g.streams, chat} }

// Listening implements source.Chats.
func (g *Gateway) Listening(chat string) bool { return g.streams.get(chat) != nil }

// ListChanged implements source.Chats.
func (g *Gateway) ListChanged(tenantUID, method string) {
	for _, stream := range g.streams.all() {
		if stream.primaryUID == tenantUID {
			stream.client.Notify(method, nil)
		}
	}
}

// Streams is the number of open streams.
func (g *Gateway) Streams() int {
	g.streams.mu.Lock()
	defer g.streams.mu.Unlock()
	return len(g.streams.byChat)
}

type chatClient struct {
	streams *streamTable
	chat    string
}

func (c chatClient) Notify(method string, params []byte) {
	if stream := c.streams.get(c.chat); stream != nil {
		stream.client.Notify(method, params)
	}
}

func (c chatClient) Ask(ctx context.Context, method string, params []byte) ([]byte, error) {
	if stream := c.streams.get(c.chat); stream != nil {
		return stream.client.Ask(ctx, method, params)
	}
	return nil, errCannotAsk
}

type streamTable struct {
	mu     sync.Mutex
	byChat map[string]*Stream
}

func (t *streamTable) open(stream *Stream) *Stream {
	stream.table, stream.done = t, make(chan struct{})
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byChat == nil {
		t.byChat = map[string]*Stream{}
	}
	if replaced := t.byChat[stream.chat]; replaced != nil {
		close(replaced.done)
	}
	t.byChat[stream.chat] = stream
	return stream
}

func (t *streamTable) get(chat string) *Stream {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byChat[chat]
}

func (t *streamTable) all() []*Stream {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.byChat))
}

// update ends the streams whose token was withdrawn, and tells the others if their tools changed.
func (t *streamTable) update(old, next *state) {
	changed := !reflect.DeepEqual(old.Program, next.Program) || (old.catalog == nil) != (next.catalog == nil)
	for _, stream := range t.all() {
		if !next.guard.admits(&stream.claims) {
			stream.Close()
		} else if changed || !reflect.DeepEqual(old.toolFilter(stream), next.toolFilter(stream)) {
			stream.client.Notify(toolsChanged, nil)
		}
	}
}

func (s *state) toolFilter(stream *Stream) snapshot.ToolFilter {
	if t := s.Tenants.ByUID(stream.primaryUID); t != nil {
		return t.Tools
	}
	return snapshot.ToolFilter{}
}

// Life ends when the caller's primary tenant is revoked. A source check has none, and never ends.
func Life(caller *source.Caller) context.Context {
	if caller.Primary == nil {
		return context.Background()
	}
	return caller.Primary.Life()
}
