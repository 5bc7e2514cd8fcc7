package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"evamcp.dev/operator/runtime/tenant"
)

// Why an instance is stopped.
var (
	errShutdown = errors.New("the server is shutting down; call again")
	errRemoved  = errors.New("it was removed from the server")
	errUnwanted = errors.New("it was stopped; call again")
	errChatOver = errors.New("the chat has ended")
)

// upstream is the state of one upstream in this replica.
type upstream struct {
	relay   *Relay
	name    string
	current atomic.Pointer[plan]
	life    context.Context
	end     context.CancelCauseFunc

	// mu also guards the changing fields of accounts, instances, chats and caches.
	mu        sync.Mutex
	accounts  map[string]*account // by tenant UID
	instances map[instanceKey]*instance
	chats     map[string]*chat
	probe     probe
}

func newUpstream(r *Relay, p *plan) *upstream {
	u := &upstream{
		relay: r, name: p.Name, probe: newProbe(),
		accounts: map[string]*account{}, instances: map[instanceKey]*instance{}, chats: map[string]*chat{},
	}
	u.life, u.end = context.WithCancelCause(r.life)
	u.current.Store(p)
	r.spawn(u.keepProbed)
	return u
}

func (u *upstream) plan() *plan { return u.current.Load() }

// account is what an upstream keeps for one tenant, for as long as the tenant connects to it in the same way.
type account struct {
	tenant *tenant.Tenant
	lists  [listKinds]cache
	// legacyOnly is true once the server has turned down the stateless revision.
	legacyOnly bool

	// failures counts starts that failed and processes that died, since the last reply.
	failures int
	retryAt  time.Time
	// problem is the last of them, in words that any chat of the tenant may see.
	problem error
}

// account returns a tenant's account, or why it has none. The caller holds u.mu.
func (u *upstream) account(t *tenant.Tenant) (*account, error) {
	if a := u.accounts[t.UID]; a != nil {
		return a, nil
	}
	// A request may hold an older version of the tenant than the one that update has seen.
	current := u.relay.Tenants.Current().ByUID(t.UID)
	if current == nil {
		return nil, &tenant.RevokedError{ID: t.ID}
	}
	u.accounts[t.UID] = &account{tenant: current}
	return u.accounts[t.UID], nil
}

// update closes the accounts that a new plan or new values have made obsolete.
// Their instances finish their calls, unless the tenant is gone, which ends them by itself.
func (u *upstream) update(next *plan) {
	u.mu.Lock()
	defer u.mu.Unlock()
	old, directory := u.current.Swap(next), u.relay.Tenants.Current()
	samePlan := old == next || old.connectsLike(next)
	for uid, a := range u.accounts {
		t := directory.ByUID(uid)
		if samePlan && t != nil && !revoked(a.tenant) && (t == a.tenant || next.connectsAlike(a.tenant, t)) {
			a.tenant = t
		} else {
			delete(u.accounts, uid)
		}
	}
	for _, inst := range u.instances {
		// An instance must not go on acting for a tenant that has left its allowed list (rule T2).
		if !u.holds(inst.account) || slices.ContainsFunc(inst.binding.Allowed, revoked) {
			inst.retire()
		}
	}
	u.probe.review(u, samePlan)
}

func (u *upstream) holds(a *account) bool { return a != nil && u.accounts[a.tenant.UID] == a }

func revoked(t *tenant.Tenant) bool { return t.Life().Err() != nil }

// sweep stops what has been idle for too long, and restores subscriptions whose instance has gone.
func (u *upstream) sweep(now time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	p := u.plan()
	u.sweepChats(now, p.IdleTimeout)
	u.probe.recheck(u, now)
	for _, inst := range u.instances {
		limit := p.IdleTimeout
		if !p.SharedByTenant && inst.key.chat == "" {
			limit = min(limit, listerLinger)
		}
		if inst.calls == 0 && len(inst.watches) == 0 && now.Sub(inst.lastUsed) > limit {
			inst.retire()
		}
	}
}

// listerLinger is how long an instance that only fills the cache waits for a client's next list.
const listerLinger = 2 * time.Second

// Back-off after failures. A wait up to patientWait is sat out, and a longer one refuses the call.
const (
	firstBackOff   = 250 * time.Millisecond
	patientWait    = time.Second
	longestBackOff = 30 * time.Second
)

// fail notes a failure. The first costs no wait, and neither does a remote server's recovery. The caller holds u.mu.
func (a *account) fail(p *plan, problem error) {
	a.failures, a.problem = a.failures+1, problem
	if a.failures > 1 {
		wait := min(firstBackOff<<min(a.failures-2, 8), longestBackOff)
		if p.Stdio == nil {
			wait = min(wait, patientWait)
		}
		a.retryAt = time.Now().Add(wait)
	}
}

func (a *account) succeed() { a.failures, a.problem, a.retryAt = 0, nil, time.Time{} }

// backOff returns how long to wait before a start, or an error if that is too long.
func (a *account) backOff() (time.Duration, error) {
	wait := time.Until(a.retryAt)
	if wait > patientWait {
		return 0, &backOffError{wait, a.problem}
	}
	return wait, nil
}

type backOffError struct {
	wait time.Duration
	last error
}

func (e *backOffError) Error() string {
	return fmt.Sprintf("it keeps failing, so try again in %v; the last time, %v", e.wait.Round(time.Second), e.last)
}
