package filestore

import (
	"context"
	"time"
)

const (
	probeTimeout = 10 * time.Second
	// probePause is the least time between two probes. A bucket that works is not probed until something fails.
	probePause = 2 * time.Second
	// probeArea holds nothing, so listing it is cheap whatever the bucket holds.
	probeArea = "probe"
)

// Health returns why the bucket cannot be used, or "" if it can, and false until that is known.
// The text stays the same while the cause does.
func (s *Store) Health() (problem string, known bool) {
	p := s.current.Load()
	if p == nil || p.bucket == nil {
		return "", true
	}
	if found := p.bucket.problem.Load(); found != nil {
		return *found, true
	}
	return "", false
}

// watchBucket probes a bucket when it is new, after any failure, and then until it works.
func (s *Store) watchBucket(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.doubted:
		}
		p := s.current.Load()
		if p == nil || p.bucket == nil {
			continue
		}
		problem, err := "", p.bucket.probe(ctx)
		if err != nil {
			problem = briefly(err)
			signal(s.doubted)
		}
		if before := p.bucket.problem.Swap(&problem); err != nil && ctx.Err() == nil && (before == nil || *before != problem) {
			s.log.Error("the bucket cannot be used; check files.s3 and its credentials", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(probePause):
		}
	}
}

func (b *bucket) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	for _, err := range b.list(ctx, probeArea) {
		return err
	}
	return nil
}
