package gateway

import (
	"bytes"
	"context"
	"slices"
	"sync"
)

// callTable finds the calls in flight of each chat, to cancel them.
type callTable struct {
	mu     sync.Mutex
	byChat map[string][]*call
}

func (t *callTable) add(chat string, c *call) {
	if chat == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byChat == nil {
		t.byChat = map[string][]*call{}
	}
	t.byChat[chat] = append(t.byChat[chat], c)
}

func (t *callTable) remove(chat string, c *call) {
	if chat == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if rest := slices.DeleteFunc(t.byChat[chat], func(other *call) bool { return other == c }); len(rest) > 0 {
		t.byChat[chat] = rest
	} else {
		delete(t.byChat, chat)
	}
}

// cancel reports whether the chat has a call with that raw id.
func (t *callTable) cancel(chat string, id []byte) (found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.byChat[chat] {
		if bytes.Equal(c.Message.ID, id) {
			c.cancel(context.Canceled)
			found = true
		}
	}
	return found
}

func (t *callTable) cancelChat(chat string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.byChat[chat] {
		c.cancel(context.Canceled)
	}
}
