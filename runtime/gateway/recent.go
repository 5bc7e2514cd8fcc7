package gateway

import "sync"

// recentSet remembers the latest chats that ended, in bounded memory. A sealed id cannot be
// withdrawn, so an older one works again, which gives its holder nothing that a new handshake would not.
type recentSet struct {
	mu           sync.RWMutex
	newer, older map[[chatLength]byte]struct{}
}

const recentGeneration = 4096

func chatKey(chat string) (key [chatLength]byte) {
	copy(key[:], chat)
	return key
}

func (r *recentSet) add(chat string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || len(r.newer) >= recentGeneration {
		r.newer, r.older = map[[chatLength]byte]struct{}{}, r.newer
	}
	r.newer[chatKey(chat)] = struct{}{}
}

func (r *recentSet) has(chat string) bool {
	key := chatKey(chat)
	r.mu.RLock()
	defer r.mu.RUnlock()
	_, newer := r.newer[key]
	_, older := r.older[key]
	return newer || older
}
