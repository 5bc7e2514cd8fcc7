// Package upstream serves other MCP servers as one source, with each tenant's own credentials and processes.
//
// A Relay has an upstream for each entry of the spec. An upstream keeps an account for each tenant that
// has used it, which holds the cached lists, and an instance for each process or remote session.
package upstream

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/upstream/pool"
)

// sweepEvery is how often idle instances are looked for, and memory is measured.
const sweepEvery = 500 * time.Millisecond

// Options are the parts of the runtime that a Relay uses.
type Options struct {
	Tenants *tenant.Registry
	Ring    *seal.Ring
	Chats   source.Chats
	Links   *link.Service
	Sandbox *sandbox.Sandbox
	Log     *slog.Logger
	// NoSandbox has the effect of sandbox.mode: Disabled.
	NoSandbox bool
	// MemoryLimit is the pod's, in bytes, and 0 if unknown.
	MemoryLimit int64
	// Self is this replica's host and port for the others, or empty outside a pod.
	Self string
}

// Relay implements source.Relay. It lives across snapshots.
type Relay struct {
	Options
	pool    *pool.Pool
	parking parking
	current atomic.Pointer[lineup]

	life       context.Context
	end        context.CancelCauseFunc
	mu         sync.Mutex // orders background.Go before the end of Run
	background sync.WaitGroup
}

// lineup is the upstreams of one snapshot.
type lineup struct {
	upstreams []*upstream
	// own are the declared and built-in tools, whose names no upstream can take.
	own source.Source
}

// New returns a relay with no upstreams. Call Run as well.
func New(options Options) *Relay {
	r := &Relay{Options: options, pool: pool.New(options.MemoryLimit), parking: parking{calls: map[string]*parkedCall{}}}
	r.life, r.end = context.WithCancelCause(context.Background())
	r.current.Store(new(lineup))
	return r
}

// Update moves to a program, and to the tenants that the registry holds now. Calls must not overlap.
// If it fails, nothing has changed.
func (r *Relay) Update(program *snapshot.Program, own source.Source) error {
	plans := make([]*plan, len(program.Upstreams))
	for i := range program.Upstreams {
		spec, unconfined := &program.Upstreams[i], program.SandboxDisabled || r.NoSandbox
		if u := r.named(spec.Name); u != nil && u.plan().unconfined == unconfined && reflect.DeepEqual(u.plan().Upstream, spec) {
			plans[i] = u.plan()
			continue
		}
		c := expr.NewCompiler(expr.Env{}).At("upstreams").Index(i)
		plans[i] = compile(c, spec)
		plans[i].unconfined = unconfined
		if err := c.Err(); err != nil {
			return err
		}
	}
	next := &lineup{own: own}
	for _, p := range plans {
		u := r.named(p.Name)
		if u == nil {
			u = newUpstream(r, p)
		}
		u.update(p)
		next.upstreams = append(next.upstreams, u)
	}
	for _, u := range r.current.Swap(next).upstreams {
		if !slices.Contains(next.upstreams, u) {
			u.end(errRemoved)
		}
	}
	return nil
}

func (r *Relay) upstreams() []*upstream { return r.current.Load().upstreams }

func (r *Relay) named(name string) *upstream {
	for _, u := range r.upstreams() {
		if u.name == name {
			return u
		}
	}
	return nil
}

// Processes returns how many processes are running.
func (r *Relay) Processes() int { return r.pool.Len() }

// spawn runs work that Run waits for. It reports false, and does not, once the relay has stopped.
func (r *Relay) spawn(work func()) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil {
		return false
	}
	r.background.Go(work)
	return true
}

// Run stops what is idle or too large until ctx ends. Then it stops every process and session, and waits until they are gone.
func (r *Relay) Run(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case now := <-ticker.C:
			for _, u := range r.upstreams() {
				u.sweep(now)
			}
			r.parking.sweep(now)
			r.pool.Enforce()
		case <-ctx.Done():
		}
	}
	r.mu.Lock()
	r.end(errShutdown)
	r.mu.Unlock()
	r.background.Wait()
}
