package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/snapshot"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// waker is a source through which one controller asks another to look at an object.
type waker struct{ queue atomic.Pointer[queue] }

func (w *waker) Start(_ context.Context, q queue) error {
	w.queue.Store(&q)
	return nil
}

// wake does nothing before the controller has started, as it then looks at every object anyway.
func (w *waker) wake(key client.ObjectKey) {
	if q := w.queue.Load(); q != nil {
		(*q).Add(reconcile.Request{NamespacedName: key})
	}
}

// publication is a snapshot that is stored for a server's pods. It is never modified.
type publication struct {
	// server has the spec in service, which is the last good one while a later one cannot be served.
	server   *v1alpha1.McpServer
	snapshot *snapshot.Snapshot
	packed   []byte
	hash     string
}

// serverState is what the controllers know of one server. All of it can be rebuilt from the cluster.
type serverState struct {
	key client.ObjectKey
	uid types.UID

	published atomic.Pointer[publication]
	// selector is stored before the tenants are listed, so that no tenant's change falls in between.
	selector atomic.Pointer[labels.Selector]
	replicas observations
	tenants  verdicts

	// memory belongs to the server controller, which works on a server in one goroutine at a time.
	memory
}

type registry struct {
	wakeServer, wakeReplica, wakeTenant waker

	mu        sync.RWMutex
	servers   map[string]map[string]*serverState // by namespace and name
	followers []func(client.ObjectKey)
}

func newRegistry() *registry { return &registry{servers: map[string]map[string]*serverState{}} }

func (r *registry) get(key client.ObjectKey) *serverState {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.servers[key.Namespace][key.Name]
}

func (r *registry) inNamespace(namespace string) []*serverState {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Collect(maps.Values(r.servers[namespace]))
}

func (r *registry) add(server *v1alpha1.McpServer) *serverState {
	state := &serverState{key: client.ObjectKeyFromObject(server), uid: server.UID, memory: newMemory()}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.servers[server.Namespace] == nil {
		r.servers[server.Namespace] = map[string]*serverState{}
	}
	r.servers[server.Namespace][server.Name] = state
	return state
}

func (r *registry) remove(key client.ObjectKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.servers[key.Namespace], key.Name); len(r.servers[key.Namespace]) == 0 {
		delete(r.servers, key.Namespace)
	}
}

// serving returns what a server's pods are given, or nil if the server controller has not got that far.
func (r *registry) serving(key client.ObjectKey) *publication {
	if state := r.get(key); state != nil {
		return state.published.Load()
	}
	return nil
}

// follow has changed called whenever serving has a new answer for a server. Call it during setup.
func (r *registry) follow(changed func(server client.ObjectKey)) {
	r.followers = append(r.followers, changed)
}

func (r *registry) announce(key client.ObjectKey) {
	for _, changed := range r.followers {
		changed(key)
	}
}
