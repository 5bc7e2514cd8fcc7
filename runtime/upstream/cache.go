package upstream

import (
	"context"
	"fmt"
	"time"

	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/upstream/client"
)

const (
	// coldWait is how long a list waits for an upstream when it has nothing current to show.
	coldWait = 10 * time.Second
	// briefWait is how long it waits for a routine refresh, or for an upstream that failed the last time.
	briefWait = time.Second
	// listLifetime is how long a list is served without asking again. A process's tools have none: its image does not change.
	listLifetime = time.Minute
)

// listing is a list, and the handshake of the connection that gave it.
type listing struct {
	*list
	hello client.Hello
}

// cache holds the last good listing of one kind. It is guarded by upstream.mu.
type cache struct {
	listing
	// expires is zero for a listing that stays good. changed is true once the upstream has said that it is not.
	expires time.Time
	changed bool
	took    time.Duration

	fill     *fill
	err      error
	failedAt time.Time
	// missed is true if a client was answered before an urgent fill had ended, and so must hear of a difference.
	missed bool
}

// fill is a fetch in progress.
type fill struct {
	done chan struct{}
	// deadline is when lists stop waiting. It is shared, so that a stalled upstream holds up no later list.
	deadline time.Time
	// urgent is true if calls wait as well.
	urgent bool
}

func (c *cache) expire() { c.expires = time.Now() }

func (c *cache) fresh() bool {
	return c.list != nil && c.fill == nil && !c.changed && (c.expires.IsZero() || time.Now().Before(c.expires))
}

// patience says how long to wait for a cache to be filled.
type patience int

const (
	forCall patience = iota // only for an urgent fill
	forList                 // until the fill's deadline
	forSure                 // until the fill has ended
)

// cached returns a caller's listing of one kind: the last good one, if the upstream fails or is slow.
func (u *upstream) cached(ctx context.Context, caller *source.Caller, kind listKind, wait patience) (listing, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	a, err := u.account(caller.Primary)
	if err != nil {
		return listing{}, err
	}
	c, asker := &a.lists[kind], (*source.Caller)(nil)
	if inst := u.running(a, caller); kind == toolList && inst != nil && inst.tools != nil {
		c, asker = inst.tools, caller
	}
	if c.fresh() {
		return c.listing, nil
	}
	if wait == forSure || time.Since(c.failedAt) > briefWait {
		u.refill(a, c, kind, asker)
	}
	if f := c.fill; f != nil && (wait != forCall || f.urgent) {
		u.mu.Unlock()
		f.await(ctx, wait)
		u.mu.Lock()
	}
	c.missed = c.missed || !c.fresh()
	switch {
	case c.list != nil:
		return c.listing, nil
	case c.err != nil:
		return listing{}, c.err
	}
	return listing{}, fmt.Errorf("it has not sent its %s yet; try again soon", kind.key())
}

func (f *fill) await(ctx context.Context, wait patience) {
	if wait != forSure {
		sleep(ctx, f.done, time.Until(f.deadline))
		return
	}
	select {
	case <-f.done:
	case <-ctx.Done():
	}
}

// refill fills a cache in the background, as asker or, if that is nil, as the account's lister. The caller holds u.mu.
func (u *upstream) refill(a *account, c *cache, kind listKind, asker *source.Caller) {
	if c.fill != nil {
		return
	}
	start := time.Now()
	f := &fill{done: make(chan struct{}), deadline: start.Add(briefWait), urgent: c.err == nil && (c.list == nil || c.changed)}
	if f.urgent {
		f.deadline = start.Add(coldWait)
	}
	if asker == nil {
		asker = lister(a.tenant)
	}
	if u.relay.spawn(func() {
		found, err := u.fetchSettled(c, kind, asker)
		u.mu.Lock()
		announce := u.store(a, c, kind, found, err)
		c.fill, c.took = nil, time.Since(start)
		u.mu.Unlock()
		close(f.done)
		if announce {
			u.relay.Chats.ListChanged(asker.Primary.UID, kind.changeMethod())
		}
	}) {
		c.fill = f
	}
}

// fetchSettled fetches again if the list changes meanwhile, as it does in servers that add tools after the handshake.
func (u *upstream) fetchSettled(c *cache, kind listKind, asker *source.Caller) (found listing, err error) {
	const attempts = 3
	for range attempts {
		u.mu.Lock()
		c.changed = false
		u.mu.Unlock()
		found, err = u.fetch(u.life, asker, kind)
		u.mu.Lock()
		settled := !c.changed
		u.mu.Unlock()
		if settled || err != nil {
			break
		}
	}
	return found, err
}

// store keeps the outcome of a fetch, and reports whether clients may hold another list than it gave.
func (u *upstream) store(a *account, c *cache, kind listKind, found listing, err error) (announce bool) {
	if c.err = err; err != nil {
		c.failedAt = time.Now()
		c.expire()
		return false
	}
	announce = c.list == nil && c.missed || c.list != nil && c.digest != found.digest && (c.missed || !c.fill.urgent)
	// Most tenants have the same tools, and then share one copy.
	for _, known := range []*list{c.list, u.probe.listing.list} {
		if known != nil && known.digest == found.digest {
			found.list = known
		}
	}
	c.listing, c.missed, c.expires = found, false, time.Now().Add(listLifetime)
	if kind == toolList && u.plan().Stdio != nil {
		c.expires = time.Time{}
	}
	if c == &a.lists[toolList] {
		u.probe.offer(u, a)
	}
	return announce
}

// listChanged acts on a notification, and reports false if it is not about a list.
func (u *upstream) listChanged(inst *instance, method string) (known bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	a := inst.account
	for kind := range listKinds {
		if kind.changeMethod() != method {
			continue
		}
		known = true
		switch c := &a.lists[kind]; {
		case inst.fillsCache():
			c.changed = true
			// Fetch at once while the process is there, but not for good: some say so whenever they are asked.
			if inst.changes++; kind == toolList && inst.changes <= 3 && !inst.retired {
				u.refill(a, c, kind, nil)
			}
		case inst.plan.Stdio == nil:
			c.expire() // a remote server's change is often for everyone
		}
		if kind == toolList && !inst.fillsCache() {
			if inst.tools == nil {
				inst.tools = &cache{listing: a.lists[toolList].listing}
			}
			inst.tools.changed = true
		}
	}
	return known
}
