package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"evamcp.dev/operator/runtime/wire"
)

// Sender is a transport's way to a client.
type Sender interface {
	// Post queues a message, which it keeps, without blocking. It reports false if the client cannot get it.
	Post(message []byte) bool
}

var errCannotAsk = errors.New("the client cannot be asked: it has no session, or no open stream")

// client implements source.Client.
type client struct {
	questions *questionTable
	chat      string
	out       Sender
}

func (c *client) Notify(method string, params []byte) {
	c.out.Post(wire.AppendRequest(nil, nil, method, params))
}

func (c *client) Ask(ctx context.Context, method string, params []byte) ([]byte, error) {
	if c.chat == "" {
		return nil, errCannotAsk
	}
	// The id is random because a chat's questions may come from several replicas.
	key := questionKey{chat: c.chat, id: "q-" + rand.Text()}
	answers := c.questions.add(key)
	defer c.questions.take(key)
	id := wire.AppendText(nil, key.id)
	if !c.out.Post(wire.AppendRequest(nil, id, method, params)) {
		return nil, errCannotAsk
	}
	select {
	case answer := <-answers:
		return answer.result, answer.err
	case <-ctx.Done():
		c.Notify("notifications/cancelled", wire.Object{}.With("requestId", id).AppendTo(nil))
		return nil, context.Cause(ctx)
	}
}

// questionKey holds the chat, so that no other chat can answer.
type questionKey struct{ chat, id string }

type answer struct {
	result []byte
	err    error
}

// questionTable holds the questions that clients have yet to answer.
type questionTable struct {
	mu   sync.Mutex
	open map[questionKey]chan answer
}

func (t *questionTable) add(key questionKey) <-chan answer {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[questionKey]chan answer{}
	}
	t.open[key] = make(chan answer, 1)
	return t.open[key]
}

func (t *questionTable) take(key questionKey) chan<- answer {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.open, key)
	return t.open[key]
}

// answer reports whether response answers an open question of the chat.
func (t *questionTable) answer(chat string, response *wire.Message) bool {
	id, _ := wire.Text(response.ID)
	answers := t.take(questionKey{chat, id})
	switch {
	case answers == nil:
		return false
	case response.Error != nil:
		answers <- answer{err: wire.Relayed(response.Error)}
	default:
		answers <- answer{result: bytes.Clone(response.Result)}
	}
	return true
}
