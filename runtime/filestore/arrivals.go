package filestore

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"evamcp.dev/operator/runtime/tenant"
)

const (
	// S3 tells nobody of an upload, so the process that gave out a link looks often, and the others now and then.
	eagerPoll      = 500 * time.Millisecond
	idlePoll       = 15 * time.Second
	arrivalsAtOnce = 8
	acceptTimeout  = 10 * time.Minute
)

// Arrival is an upload to a pre-signed link that was accepted or refused.
type Arrival struct {
	Tenant  *tenant.Tenant
	Tag     string
	File    File
	Refusal *Error
}

// reservation is a pre-signed upload link that has not yet produced a file.
type reservation struct {
	Draft
	Tag string `json:"tag,omitempty"`
	// Refusal is why the upload was removed; the client was told only that S3 took it.
	// It uses the link up, since S3 cannot remove one object without risk to a second that replaces it.
	Refusal *Error `json:"refusal,omitempty"`
}

func reservationKey(owner, id string) string { return key(recordsArea, "presigned", owner, id) }

type arrivals struct {
	expected  chan struct{}
	accepting singleflight.Group
	handling  sync.Map // the keys that the watch is busy with
}

func (a *arrivals) expect() { signal(a.expected) }

// WatchArrivals accepts or refuses each upload to a pre-signed link, and reports it, until ctx ends.
// When several processes watch, more than one may report the same upload.
func (s *Store) WatchArrivals(ctx context.Context, tenants *tenant.Registry, report func(context.Context, Arrival)) {
	var handlers errgroup.Group
	handlers.SetLimit(arrivalsAtOnce)
	// A process that has just started may be the heir of one that gave out links.
	eagerUntil, looked := time.Now().Add(idlePoll), time.Time{}
	for ctx.Err() == nil {
		if p := s.current.Load(); p != nil && p.presigns() && time.Since(looked) >= eagerPoll {
			s.lookForArrivals(ctx, p, &handlers, func(found object) error { return s.handleArrival(ctx, p, tenants, found, report) })
			looked = time.Now()
		}
		pause := idlePoll
		if time.Now().Before(eagerUntil) {
			pause = eagerPoll
		}
		select {
		case <-ctx.Done():
		case <-s.arrivals.expected:
			eagerUntil = time.Now().Add(presignedLifetime)
		case <-time.After(pause):
		}
	}
	_ = handlers.Wait() // they log their own failures
}

func (s *Store) lookForArrivals(ctx context.Context, p *place, handlers *errgroup.Group, handle func(object) error) {
	warn := func(err error) {
		if err != nil && ctx.Err() == nil {
			s.log.Warn("uploads to pre-signed links were not all accepted; they will be tried again", "error", err)
		}
	}
	for found, err := range p.list(ctx, arrivalsArea) {
		if err != nil {
			warn(err)
		} else if _, busy := s.arrivals.handling.LoadOrStore(found.key, true); !busy {
			handlers.Go(func() error {
				defer s.arrivals.handling.Delete(found.key)
				warn(handle(found))
				return nil
			})
		}
	}
}

// handleArrival removes the arrival last, so that after a crash another process reports it.
func (s *Store) handleArrival(ctx context.Context, p *place, tenants *tenant.Registry, found object, report func(context.Context, Arrival)) error {
	owner, id, _ := ownerAndName(found.key)
	reserved, err := load[reservation](ctx, p, reservationKey(owner, id))
	if errors.Is(err, ErrNotFound) || reserved.Value.Refusal != nil {
		return p.remove(ctx, found.key) // the link has been used already
	}
	t := tenants.Current().ByUID(owner)
	if t == nil && time.Since(found.modified) > abandonedAfter {
		return p.remove(ctx, found.key)
	}
	if err != nil || t == nil { // another process may know the tenant before this one does
		return err
	}
	file, err := s.accept(ctx, p, t, id)
	refusal := finalRefusal(err)
	switch {
	case errors.Is(err, ErrNotFound):
		return nil // another process was quicker
	case refusal != nil:
		reserved.Value.Refusal = refusal
		err = save(ctx, p.put, reservationKey(owner, id), reserved.Value, reserved.Expires)
		report(ctx, Arrival{Tenant: t, Tag: reserved.Value.Tag, Refusal: refusal})
	case err == nil:
		report(ctx, Arrival{Tenant: t, Tag: reserved.Value.Tag, File: file})
		err = p.remove(ctx, reservationKey(owner, id))
	}
	if err != nil {
		return err
	}
	return p.remove(ctx, found.key)
}

// finalRefusal returns err if it is about the object, and not a passing failure.
func finalRefusal(err error) *Error {
	refusal, ok := errors.AsType[*Error](err)
	if ok && (refusal.Reason == ErrTooLarge || refusal.Reason == ErrEmpty || refusal.Reason == ErrOverLimit) {
		return refusal
	}
	return nil
}

// accept makes a file of what has arrived for id. It goes on if the caller leaves, as others may be waiting.
func (s *Store) accept(ctx context.Context, p *place, t *tenant.Tenant, id string) (File, error) {
	done := s.arrivals.accepting.DoChan(id, func() (any, error) {
		ctx, cancel := context.WithTimeout(t.Life(), acceptTimeout)
		defer cancel()
		file, err := s.copyLatestArrival(ctx, p, t, id)
		if err != nil {
			// Whatever went wrong, it may be because another process has just made the file.
			if made, loadErr := p.loadFile(ctx, t.UID, id); loadErr == nil {
				return made, nil
			}
		}
		return file, err
	})
	select {
	case <-ctx.Done():
		return File{}, ctx.Err()
	case result := <-done:
		return result.Val.(File), result.Err
	}
}

// copyLatestArrival starts again when another PUT replaces the object under it. One that keeps changing has not arrived yet.
func (s *Store) copyLatestArrival(ctx context.Context, p *place, t *tenant.Tenant, id string) (File, error) {
	for range s3Attempts {
		if file, err := s.copyArrival(ctx, p, t, id); !hasStatus(err, http.StatusPreconditionFailed) {
			return file, err
		}
	}
	return File{}, ErrNotFound
}

// copyArrival copies the object inside the bucket, to a key that no link can write, so it cannot be swapped later.
func (s *Store) copyArrival(ctx context.Context, p *place, t *tenant.Tenant, id string) (File, error) {
	b, arrivalKey := p.bucket, key(arrivalsArea, t.UID, id)
	// In this order, because a refusal is noted before its object is removed.
	info, statErr := b.stat(ctx, arrivalKey)
	reserved, err := load[reservation](ctx, p, reservationKey(t.UID, id))
	switch {
	case err != nil:
		return File{}, err
	case reserved.Value.Refusal != nil:
		return File{}, reserved.Value.Refusal
	case statErr != nil:
		return File{}, statErr
	}
	draft := reserved.Value.Draft
	draft.MIMEType, draft.Size, draft.RefuseEmpty = info.ContentType, info.Size, true
	file, err := s.add(ctx, p, t, draft, func(dataKey string, admit func(int64) error) error {
		_, err := b.core.Client.CopyObject(ctx,
			minio.CopyDestOptions{Bucket: b.Bucket, Object: b.prefix + dataKey},
			minio.CopySrcOptions{Bucket: b.Bucket, Object: b.prefix + arrivalKey, MatchETag: info.ETag})
		if err != nil {
			return absent(err)
		}
		copied, err := b.stat(ctx, dataKey)
		if err != nil {
			return err
		}
		return admit(copied.Size)
	})
	if refusal := finalRefusal(err); refusal != nil {
		err = refuse(refusal.Reason, "%s. This upload link is used up: ask for a new one", refusal.Message)
	}
	return file, err
}
