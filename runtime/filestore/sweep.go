package filestore

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

const (
	// abandonedAfter is how long uncommitted bytes may lie untouched before their writer counts as dead.
	abandonedAfter   = 15 * time.Minute
	minSweepInterval = time.Second
	maxSweepInterval = 5 * time.Minute
)

// Run cleans the store, and follows its Health, until ctx ends. Every process that shares the store may run it.
func (s *Store) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { s.watchBucket(ctx) })
	var last time.Time
	for {
		interval := maxSweepInterval
		if p := s.current.Load(); p != nil {
			interval = min(max(p.ttl/2, minSweepInterval), maxSweepInterval)
			if time.Since(last) >= interval {
				if err := p.sweep(ctx); err != nil && ctx.Err() == nil {
					s.log.Warn("the file store was not fully cleaned; it will be tried again", "error", err)
					signal(s.doubted)
				}
				last = time.Now()
			}
			interval -= time.Since(last)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
		case <-time.After(interval):
		}
	}
}

// sweep removes only what no process can still want, so two sweeps at once do no harm.
func (p *place) sweep(ctx context.Context) error {
	_, recordsErr := p.sweepRecords(ctx, recordsArea)
	return errors.Join(recordsErr, p.sweepFiles(ctx, ""), p.tidy(ctx, time.Now().Add(-abandonedAfter)))
}

// sweepRecords removes the expired records below a prefix, and says of each key whether it stayed.
func (p *place) sweepRecords(ctx context.Context, prefix string) (map[string]bool, error) {
	stayed := map[string]bool{}
	var lastErr error
	for found, err := range p.list(ctx, prefix) {
		if err != nil {
			return nil, err
		}
		stayed[found.key] = true
		// Most records are younger than the TTL, and need not be read.
		if time.Since(found.modified) < p.ttl {
			continue
		}
		record, err := load[json.RawMessage](ctx, p, found.key)
		if errors.Is(err, errDamaged) || err == nil && record.expired() {
			err = p.remove(ctx, found.key)
			stayed[found.key] = err != nil
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			lastErr = err
		}
	}
	return stayed, lastErr
}

// sweepFiles removes one owner's expired files and abandoned bytes, or with an empty owner, everyone's.
func (p *place) sweepFiles(ctx context.Context, owner string) error {
	stayed, lastErr := p.sweepRecords(ctx, prefix(owner, filesArea))
	if stayed == nil {
		return lastErr
	}
	attempts := map[File][]object{}
	for found, err := range p.list(ctx, prefix(owner, dataArea)) {
		if err != nil {
			return err
		}
		if owner, name, ours := ownerAndName(found.key); ours {
			file := File{ID: fileID(name), Owner: owner}
			attempts[file] = append(attempts[file], found)
		}
	}
	for file, found := range attempts {
		live, listed := stayed[file.recordKey()]
		if live && len(found) == 1 {
			continue
		}
		if err := p.sweepAttempts(ctx, file, found, listed && !live); err != nil {
			lastErr = err
		}
	}
	return lastErr
}

func (p *place) sweepAttempts(ctx context.Context, file File, attempts []object, expired bool) error {
	// The file may have been committed since the records were listed.
	winner, err := p.loadFile(ctx, file.Owner, file.ID)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	for _, attempt := range attempts {
		if attempt.key != winner.dataKey() && (expired || time.Since(attempt.modified) > abandonedAfter) {
			if err := p.remove(ctx, attempt.key); err != nil {
				return err
			}
		}
	}
	return nil
}

func removeOlder(ctx context.Context, from objects, area string, before time.Time) error {
	for found, err := range from.list(ctx, area) {
		if err == nil && found.modified.Before(before) {
			err = from.remove(ctx, found.key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
