package upstream

import (
	"context"
	"time"

	"evamcp.dev/operator/runtime/tenant"
)

// probeOthers is how many tenants besides the default one are tried in each round.
const probeOthers = 4

// probe looks for a tenant that the upstream answers for. That makes the upstream ready,
// and its tools are the ones that a source check sees. It is guarded by upstream.mu.
type probe struct {
	listing listing
	// from is the account that gave the listing.
	from *account
	// failed is true once a round has found no tenant that works.
	failed bool
	// settled is closed when there is a listing, or a round has failed. A source check waits for that until deadline.
	settled  chan struct{}
	deadline time.Time
	wake     chan struct{}
	// recheckAt is when a tenant that the upstream has failed for is tried next.
	recheckAt time.Time
}

func newProbe() probe {
	return probe{settled: make(chan struct{}), deadline: time.Now().Add(coldWait), wake: make(chan struct{}, 1)}
}

// review follows a new snapshot.
func (p *probe) review(u *upstream, samePlan bool) {
	if !samePlan {
		p.settle()
		p.listing, p.from, p.failed = listing{}, nil, false
		p.settled, p.deadline = make(chan struct{}), time.Now().Add(coldWait)
	}
	if !u.holds(p.from) || p.from.tenant.ID != u.relay.Tenants.Current().DefaultID() {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

// recheck tries again for the tenant that has waited longest, so that a problem which is over leaves the status unasked.
func (p *probe) recheck(u *upstream, now time.Time) {
	const pause = 10 * time.Second
	if now.Before(p.recheckAt) {
		return
	}
	p.recheckAt = now.Add(pause)
	var oldest *account
	for _, a := range u.accounts {
		tools := &a.lists[toolList]
		if tools.err != nil && now.Sub(tools.failedAt) > longestBackOff && (oldest == nil || tools.failedAt.Before(oldest.lists[toolList].failedAt)) {
			oldest = a
		}
	}
	if oldest != nil {
		u.refill(oldest, &oldest.lists[toolList], toolList, nil)
	}
}

func (p *probe) settle() {
	if !closed(p.settled) {
		close(p.settled)
	}
}

// offer takes an account's new tools, if there are none yet or it is the default tenant's.
func (p *probe) offer(u *upstream, a *account) {
	if u.holds(a) && (!u.holds(p.from) || p.from == a || a.tenant.ID == u.relay.Tenants.Current().DefaultID()) {
		p.listing, p.from, p.failed = a.lists[toolList].listing, a, false
		p.settle()
	}
}

// probed returns the listing for a source check.
func (u *upstream) probed(ctx context.Context) listing {
	u.mu.Lock()
	settled, deadline := u.probe.settled, u.probe.deadline
	var from *tenant.Tenant
	if u.holds(u.probe.from) {
		from = u.probe.from.tenant
	}
	u.mu.Unlock()
	if from != nil {
		_, _ = u.cached(ctx, lister(from), toolList, forList) // only to refresh a listing that is due
	} else {
		sleep(ctx, settled, time.Until(deadline))
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.probe.listing
}

// keepProbed tries tenants until one works, and again whenever that one has gone or changed.
func (u *upstream) keepProbed() {
	next, pause := 0, firstBackOff
	var retry <-chan time.Time
	for {
		select {
		case <-u.probe.wake:
			pause = firstBackOff
		case <-retry:
		case <-u.life.Done():
			return
		}
		if retry = nil; !u.probeRound(&next) {
			retry = time.After(pause)
			if pause = min(2*pause, longestBackOff); u.plan().Stdio == nil {
				pause = min(pause, 2*time.Second) // a container beside us may be about to listen
			}
		}
	}
}

// probeRound tries the default tenant, and then a few others from next on. It reports false if it should be repeated.
func (u *upstream) probeRound(next *int) bool {
	tenants := u.relay.Tenants.Current().All()
	for i := range min(len(tenants), 1+probeOthers) {
		t := tenants[0]
		if i > 0 {
			t, *next = tenants[1+*next%(len(tenants)-1)], *next+1
		}
		_, _ = u.cached(u.life, lister(t), toolList, forList) // the account keeps the cause
		u.mu.Lock()
		if a := u.accounts[t.UID]; a != nil && a.lists[toolList].list != nil {
			u.probe.offer(u, a)
		}
		found := u.holds(u.probe.from)
		u.mu.Unlock()
		if found {
			return true
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.holds(u.probe.from) {
		u.probe.listing, u.probe.from, u.probe.failed = listing{}, nil, true
		u.probe.settle()
	}
	return len(tenants) == 0
}
