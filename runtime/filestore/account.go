package filestore

import (
	"context"
	"path"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/tenant"
)

const (
	// A tenant with more than manyFiles is counted for at most one part of the time in recountPause.
	manyFiles    = 500
	recountPause = 10
	// recountInterval is how often a running write looks at what other processes have stored.
	recountInterval = time.Second
)

// account is what one tenant stores. The store is the truth, since other processes write there too.
type account struct {
	mu      sync.Mutex
	writing map[*claim]bool // this process's unfinished writes
	pending int64           // the sum of their sizes
	stored  int64           // everything else, at the last count
	counted time.Time
	swept   time.Time
	pause   time.Duration
}

// claim is one write's share of the limits.
type claim struct {
	*account
	place  *place
	tenant *tenant.Tenant
	id     string
	size   int64
}

func (s *Store) claim(p *place, t *tenant.Tenant, id string) *claim {
	shared, _ := s.accounts.LoadOrStore(t.UID, &account{writing: map[*claim]bool{}})
	return &claim{account: shared.(*account), place: p, tenant: t, id: id}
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
	c.writing[c] = true
	c.resize(size)
	// A write that has no bytes yet needs room for one.
	fits := func() bool { return c.stored+max(c.pending, 1) <= limit }
	if age := time.Since(c.counted); age >= c.pause && (age >= maxAge || !fits()) {
		if err := c.recount(ctx); err != nil {
			return err
		}
	}
	if !fits() && time.Since(c.swept) >= c.pause {
		// What the sweep cannot remove, the next one will, and the count is right either way.
		_ = c.place.sweepFiles(ctx, c.tenant.UID)
		c.swept = time.Now()
		if err := c.recount(ctx); err != nil {
			return err
		}
	}
	if fits() {
		return nil
	}
	// Giving way at once lets a rival write finish. Until release, its bytes in the store are not counted.
	c.pending -= c.size
	c.size = yielded
	return refuse(ErrOverLimit, "the tenant's files would exceed its limit of %s (limits.storage), and nothing was saved; "+
		"try again when older files have expired (they are kept for %v), or ask the administrator to raise it", sizeText(limit), c.place.ttl)
}

// yielded is the size of a claim that was refused.
const yielded = 1<<63 - 1

func (c *claim) resize(size int64) {
	if c.size != yielded {
		c.pending -= c.size
	}
	c.size, c.pending = size, c.pending+size
}

func (c *claim) recount(ctx context.Context) error {
	// Only one attempt at a file will stay, so another's bytes count only for as much as they exceed ours.
	claimed := map[string]int64{}
	for other := range c.writing {
		claimed[other.id] = max(claimed[other.id], other.size)
	}
	start, stored, files := time.Now(), int64(0), 0
	for found, err := range c.place.list(ctx, key(dataArea, c.tenant.UID)) {
		if err != nil {
			return err
		}
		stored += max(found.size-claimed[fileID(path.Base(found.key))], 0)
		files++
	}
	c.stored, c.counted, c.pause = stored, time.Now(), 0
	if files > manyFiles {
		c.pause = recountPause * time.Since(start)
	}
	return nil
}

// keep counts the write's bytes as stored.
func (c *claim) keep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stored += c.size
	c.resize(0)
	delete(c.writing, c)
}

func (c *claim) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resize(0)
	delete(c.writing, c)
}
