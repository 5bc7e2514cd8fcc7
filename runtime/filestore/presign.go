package filestore

import (
	"context"
	"net/url"
	"time"

	"github.com/minio/minio-go/v7"

	"evamcp.dev/operator/runtime/tenant"
)

// presignedLifetime is short because a pre-signed link cannot be revoked.
const presignedLifetime = 15 * time.Minute

// Presigned is a link that goes straight to the bucket.
type Presigned struct {
	URL     string
	Expires time.Time
}

// Presigns reports whether links should go straight to the bucket.
func (s *Store) Presigns() bool {
	p := s.current.Load()
	return p != nil && p.presigns()
}

func (p *place) presigns() bool { return p.bucket != nil && p.bucket.Presign }

// PresignUpload returns a link for a PUT (rule F4). What arrives there becomes the file once it
// has been accepted, by Find or by WatchArrivals, which reports it with tag. The draft must have an ID.
func (s *Store) PresignUpload(ctx context.Context, t *tenant.Tenant, draft Draft, tag string) (Presigned, error) {
	return s.presign(ctx, presignedLifetime, func(p *place, signer *minio.Client, lifetime time.Duration) (*url.URL, error) {
		// An upload that begins just in time may take long.
		expires := time.Now().Add(lifetime + multipartGrace)
		if err := save(ctx, p.put, reservationKey(t.UID, draft.ID), reservation{Draft: draft, Tag: tag}, expires); err != nil {
			return nil, err
		}
		s.arrivals.expect()
		return signer.PresignedPutObject(ctx, p.bucket.Bucket, p.bucket.prefix+key(arrivalsArea, t.UID, draft.ID), lifetime)
	})
}

// PresignDownload returns a link for a GET.
func (s *Store) PresignDownload(ctx context.Context, file File) (Presigned, error) {
	lifetime := max(min(presignedLifetime, time.Until(file.Expires)), time.Second)
	return s.presign(ctx, lifetime, func(p *place, signer *minio.Client, lifetime time.Duration) (*url.URL, error) {
		return signer.PresignedGetObject(ctx, p.bucket.Bucket, p.bucket.prefix+file.dataKey(), lifetime, url.Values{
			"response-content-type":        {file.MIMEType},
			"response-content-disposition": {Disposition(file.Name)},
		})
	})
}

func (s *Store) presign(ctx context.Context, lifetime time.Duration, sign func(*place, *minio.Client, time.Duration) (*url.URL, error)) (link Presigned, err error) {
	err = s.do(ctx, func(p *place) error {
		if !p.presigns() {
			return refuse(ErrUnavailable, "the settings of the file store have just changed; try again")
		}
		signer, err := p.bucket.signer(ctx)
		if err != nil {
			return err
		}
		link.Expires = time.Now().UTC().Truncate(time.Second).Add(lifetime.Truncate(time.Second))
		signed, err := sign(p, signer, lifetime)
		if err == nil {
			link.URL = signed.String()
		}
		return err
	})
	return link, err
}
