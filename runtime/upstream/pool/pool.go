// Package pool bounds a pod's upstream processes in number and in memory, and keeps room for every tenant.
package pool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/tenant"
)

const (
	// firstGuess is what a process is taken to need until one of its upstream has been measured.
	firstGuess = 32 << 20
	// leastReserve is the least memory that is kept for the runtime itself.
	leastReserve = 32 << 20
)

// Process is what the pool needs of one. The pool may hold its lock while it calls these.
type Process interface {
	// Idle returns since when the process has had no call, or false if it has one.
	Idle() (since time.Time, idle bool)
	// StopIfIdle begins to stop the process, or reports false if it has a call.
	StopIfIdle() bool
	// Stop begins to stop the process, and fails its calls with cause.
	Stop(cause error)
	// Memory returns the bytes that it holds, or 0 if that is unknown.
	Memory() int64
}

// Claim asks for room for one process.
type Claim struct {
	Upstream, Tenant string
	MaxProcesses     int
	// Rivals is true if there are other tenants to leave room for.
	Rivals bool
}

// Place is the room that one process has.
type Place struct {
	Claim
	pool    *Pool
	process Process
	size    int64
	// given is true once the room has gone to another process, which waits for left.
	given bool
	left  chan struct{}
}

// Pool is safe for concurrent use.
type Pool struct {
	// New processes are admitted up to budget, and running ones may grow up to ceiling. Zero is no limit.
	budget, ceiling int64

	mu     sync.Mutex
	places map[*Place]bool
	usual  map[string]int64 // by upstream, the size of a process that has just started
}

// New returns a pool for a pod with a memory limit in bytes, which is 0 if unknown.
func New(memoryLimit int64) *Pool {
	p := &Pool{places: map[*Place]bool{}, usual: map[string]int64{}}
	if memoryLimit > 0 {
		reserve := min(max(memoryLimit/5, leastReserve), memoryLimit/2)
		p.budget, p.ceiling = memoryLimit-reserve, memoryLimit-reserve/2
	}
	return p
}

// Len returns the number of processes.
func (p *Pool) Len() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.places)
}

// Admit makes room for a process, if need be by stopping the longest idle ones, or returns a *tenant.RefusedError.
func (p *Pool) Admit(ctx context.Context, process Process, claim Claim) (*Place, error) {
	place := &Place{Claim: claim, pool: p, process: process, left: make(chan struct{})}
	leaving, err := p.enter(place)
	if err != nil {
		return nil, err
	}
	for _, other := range leaving {
		select {
		case <-other.left:
		case <-ctx.Done():
			place.Leave()
			return nil, context.Cause(ctx)
		}
	}
	return place, nil
}

func (p *Pool) enter(place *Place) (leaving []*Place, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	place.size = cmp.Or(p.usual[place.Upstream], firstGuess)
	for _, limit := range p.limits(place) {
		for rivals := p.counted(limit); len(rivals) > 0 && limit.exceeded(append(rivals, place)); rivals = p.counted(limit) {
			idlest := longestIdle(rivals)
			if idlest == nil {
				return nil, limit.refusal()
			}
			if idlest.process.StopIfIdle() {
				idlest.given, leaving = true, append(leaving, idlest)
			}
		}
	}
	p.places[place] = true
	return leaving, nil
}

// limit bounds the total weight of the places that it covers.
type limit struct {
	rule, text string
	most       int64
	covers     func(*Place) bool
	weight     func(*Place) int64
}

// limits returns a tenant's own limits first, so that its newest process displaces its own, and not another tenant's.
func (p *Pool) limits(place *Place) []limit {
	count := limit{
		rule: "maxProcesses", text: fmt.Sprintf("the limit of %d processes (maxProcesses)", place.MaxProcesses), most: int64(place.MaxProcesses),
		covers: func(other *Place) bool { return other.Upstream == place.Upstream }, weight: func(*Place) int64 { return 1 },
	}
	limits := []limit{count}
	if p.budget > 0 {
		limits = append(limits, limit{
			rule: "memory", text: fmt.Sprintf("the %d MiB of memory that the pod has for processes (pod.resources)", p.budget>>20), most: p.budget,
			covers: func(*Place) bool { return true }, weight: func(other *Place) int64 { return other.size },
		})
	}
	if !place.Rivals {
		return limits
	}
	var shares []limit
	for _, whole := range limits {
		share := whole
		share.text, share.most = "this tenant's share, three quarters, of "+whole.text, whole.most*3/4
		share.covers = func(other *Place) bool { return other.Tenant == place.Tenant && whole.covers(other) }
		shares = append(shares, share)
	}
	return append(shares, limits...)
}

func (l limit) exceeded(places []*Place) bool {
	var total int64
	for _, place := range places {
		total += l.weight(place)
	}
	return total > l.most
}

func (l limit) refusal() error {
	return &tenant.RefusedError{Rule: l.rule, Message: "no process can start: busy ones take up " + l.text + "; try again when a running call has ended"}
}

func (p *Pool) counted(l limit) []*Place {
	return slices.DeleteFunc(slices.Collect(maps.Keys(p.places)), func(place *Place) bool { return place.given || !l.covers(place) })
}

func longestIdle(places []*Place) (idlest *Place) {
	var longest time.Time
	for _, place := range places {
		if since, idle := place.process.Idle(); idle && (idlest == nil || since.Before(longest)) {
			idlest, longest = place, since
		}
	}
	return idlest
}

// Started measures a process that has answered its handshake, as a guess for the next one.
func (place *Place) Started() {
	if size := place.process.Memory(); size > 0 {
		place.pool.mu.Lock()
		defer place.pool.mu.Unlock()
		place.size, place.pool.usual[place.Upstream] = size, size
	}
}

// Leave gives the room back, once the process has ended.
func (place *Place) Leave() {
	place.pool.mu.Lock()
	defer place.pool.mu.Unlock()
	delete(place.pool.places, place)
	close(place.left)
}

// Enforce measures the processes. If they have outgrown the pod, it stops the largest before the kernel ends them all.
func (p *Pool) Enforce() {
	if p.ceiling == 0 {
		return
	}
	p.mu.Lock()
	places := p.counted(limit{covers: func(*Place) bool { return true }})
	p.mu.Unlock()
	var total, most int64
	var largest *Place
	for _, place := range places {
		size := place.process.Memory()
		if total += size; size > most {
			largest, most = place, size
		}
		p.mu.Lock()
		place.size = max(size, cmp.Or(p.usual[place.Upstream], firstGuess))
		p.mu.Unlock()
	}
	if total > p.ceiling {
		largest.process.Stop(fmt.Errorf("its process was stopped at %d MiB, because the pod was running out of memory; "+
			"give it less work, or raise the memory limit in pod.resources", most>>20))
	}
}
