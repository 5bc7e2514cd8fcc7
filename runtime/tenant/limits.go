package tenant

import (
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// usage is what a tenant is using in this process.
type usage struct {
	mu      sync.Mutex
	calls   int
	limiter *rate.Limiter
}

// RefusedError is a call that a tenant's tool lists or limits do not admit.
type RefusedError struct {
	// Rule is the field of the spec that refused it.
	Rule    string
	Message string
}

func (e *RefusedError) Error() string { return e.Message }

// Admit checks a call of a declared or upstream tool against the tenant's tool lists, and then calls Begin.
func (t *Tenant) Admit(tool string) error {
	if !t.Tools.Permits(tool) {
		return &RefusedError{"tools", fmt.Sprintf("the tool %q is not available to tenant %q; use another tool", tool, t.ID)}
	}
	return t.Begin()
}

// Begin counts a call against the tenant's limits. If it returns nil, call End when the call is over.
func (t *Tenant) Begin() error {
	u := &t.life.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	if limit := t.Limits.ConcurrentCalls; limit > 0 && u.calls >= limit {
		return &RefusedError{"concurrentCalls", fmt.Sprintf(
			"the limit of %d calls at a time (limits.concurrentCalls) is reached; try again when a running call has ended", limit)}
	}
	if limit := t.Limits.CallsPerSecond; limit > 0 {
		if wait := u.take(limit, time.Now()); wait > 0 {
			return &RefusedError{"callsPerSecond", fmt.Sprintf(
				"the limit of %d calls a second (limits.callsPerSecond) is reached; try again in %v", limit, wait)}
		}
	}
	u.calls++
	return nil
}

// End ends a call that Begin or Admit counted.
func (t *Tenant) End() {
	u := &t.life.usage
	u.mu.Lock()
	u.calls--
	u.mu.Unlock()
}

// take uses one call of the rate, or says how long it is until the next one. A second's calls may come at once.
func (u *usage) take(perSecond int, now time.Time) time.Duration {
	if u.limiter == nil || u.limiter.Burst() != perSecond {
		u.limiter = rate.NewLimiter(rate.Limit(perSecond), perSecond)
	}
	if u.limiter.AllowN(now, 1) {
		return 0
	}
	seconds := (1 - u.limiter.TokensAt(now)) / float64(perSecond)
	return time.Duration(seconds*float64(time.Second)).Truncate(time.Millisecond) + time.Millisecond
}
