package filestore

import (
	"context"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/tenant"
)

const (
	// recountPause keeps counting under a tenth of the time, however many files a tenant has.
	recountPause = 10
	// recountInterval is how often a running write looks at what other processes have stored.
	recountInterval = time.Second
)

// account is what one tenant stores. The store is the truth, since other processes write there too.
type account struct {
	mu      sync.Mutex
	writing map[string]int64 // this process's unfinished writes, by key
	pending int64            // their sum
	stored  int64            // everything else, at the last count
	counted time.Time
	took    time.Duration
	swept   time.Time
}

// claim is one write's share of the limits.
type claim struct {
	place  *place
	tenant *tenant.Tenant
	key    string
	*account
}

func (s *Store) claim(p *place, t *tenant.Tenant, key string) *claim {
	shared, _ := s.accounts.LoadOrStore(t.UID, &account{writing: map[string]int64{}})
	return &claim{p, t, key, shared.(*account)}
}

// grow admits a running write's size so far.
func (c *claim) grow(ctx context.Context, size int64) error {
	return c.admit(ctx, size, recountInterval)
}

// settle admits a size against as fresh a count as can be afforded.
func (c *claim) settle(ctx context.Context, size int64) error { return c.admit(ctx, size, 0) }

func (c *claim) admit(ctx context.Context, size int64, maxAge time.Duration) error {
	if size > c.place.maxSize {
		return tooLarge(c.place.maxSize)
	}
	limit := c.tenant.Limits.StorageBytes
	if limit == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending += size - c.writing[c.key]
	c.writing[c.key] = size
	// A write that has no bytes yet needs room for one.
	fits := func() bool { return c.stored+max(c.pending, 1) <= limit }
	if time.Since(c.counted) > max(maxAge, recountPause*c.took) || !fits() {
		if err := c.recount(ctx); err != nil {
			return err
		}
	}
	if !fits() && time.Since(c.swept) > recountPause*c.took {
		c.swept = time.Now()
		if err := c.place.sweepFiles(ctx, c.tenant.UID); err != nil {
			return err
		}
		if err := c.recount(ctx); err != nil {
			return err
		}
	}
	if fits() {
		return nil
	}
	// Giving way at once lets a rival write finish.
	c.pending -= size
	c.writing[c.key] = 0
	return refuse(ErrOverLimit, "the tenant's files would exceed its limit of %s (limits.storage), and nothing was saved; "+
		"try again when older files have expired (they are kept for %v), or ask the administrator to raise it", sizeText(limit), c.place.ttl)
}

func (c *claim) recount(ctx context.Context) error {
	start, stored := time.Now(), int64(0)
	for found, err := range c.place.list(ctx, key(dataArea, c.tenant.UID)) {
		if err != nil {
			return err
		}
		if _, ours := c.writing[found.key]; !ours {
			stored += found.size
		}
	}
	c.stored, c.counted, c.took = stored, time.Now(), time.Since(start)
	return nil
}

// keep counts the write's bytes as stored.
func (c *claim) keep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stored += c.forget()
}

func (c *claim) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forget()
}

func (c *claim) forget() int64 {
	size := c.writing[c.key]
	c.pending -= size
	delete(c.writing, c.key)
	return size
}
