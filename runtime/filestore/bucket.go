package filestore

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	// writerField marks who created an object, for a request that is repeated after a lost reply.
	writerField    = "Writer"
	maxRecordBytes = 32 << 20
	// Nothing shows that a multipart upload is still alive, so it gets far longer than any should need.
	multipartGrace = 24 * time.Hour
)

func hasStatus(err error, status int) bool {
	reply, ok := errors.AsType[minio.ErrorResponse](err)
	return ok && reply.StatusCode == status
}

// absent tells a missing key from a missing bucket, which is a 404 too.
func absent(err error) error {
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return ErrNotFound
	}
	return err
}

func (b *bucket) stat(ctx context.Context, key string) (minio.ObjectInfo, error) {
	info, err := b.core.StatObject(ctx, b.Bucket, b.prefix+key, minio.StatObjectOptions{})
	return info, absent(err)
}

func (b *bucket) create(ctx context.Context, key string, data []byte) error {
	options := minio.PutObjectOptions{UserMetadata: map[string]string{writerField: rand.Text()}}
	options.SetMatchETagExcept("*")
	var err error
	for range s3Attempts {
		// Looking first keeps all but simultaneous writers apart on a service that ignores the condition.
		info, statErr := b.stat(ctx, key)
		switch {
		case statErr == nil && info.UserMetadata[writerField] == options.UserMetadata[writerField]:
			return nil
		case statErr == nil:
			return ErrExists
		case !errors.Is(statErr, ErrNotFound):
			return statErr
		}
		err = b.putWhole(ctx, key, bytes.NewReader(data), int64(len(data)), options)
		if !hasStatus(err, http.StatusPreconditionFailed) && !hasStatus(err, http.StatusConflict) {
			break
		}
	}
	return err
}

func (b *bucket) put(ctx context.Context, key string, data []byte) error {
	return b.putWhole(ctx, key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{})
}

// putWhole takes a seeker so that the library can try again.
func (b *bucket) putWhole(ctx context.Context, key string, body io.ReadSeeker, size int64, options minio.PutObjectOptions) error {
	ctx, cancel := context.WithTimeout(ctx, partTimeout)
	defer cancel()
	options.DisableContentSha256 = true
	_, err := b.core.PutObject(ctx, b.Bucket, b.prefix+key, body, size, "", "", options)
	return err
}

func (b *bucket) get(ctx context.Context, key string) ([]byte, error) {
	contents, _, err := b.open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer contents.Close()
	return io.ReadAll(io.LimitReader(contents, maxRecordBytes))
}

func (b *bucket) list(ctx context.Context, prefix string) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		options := minio.ListObjectsOptions{Prefix: b.prefix + prefix + "/", Recursive: true}
		for info := range b.core.ListObjectsIter(ctx, b.Bucket, options) {
			if !yield(object{strings.TrimPrefix(info.Key, b.prefix), info.Size, info.LastModified}, info.Err) || info.Err != nil {
				return
			}
		}
		// The library ends a cancelled listing as if it were complete.
		if err := ctx.Err(); err != nil {
			yield(object{}, err)
		}
	}
}

func (b *bucket) remove(ctx context.Context, key string) error {
	return b.core.RemoveObject(ctx, b.Bucket, b.prefix+key, minio.RemoveObjectOptions{})
}

func (b *bucket) tidy(ctx context.Context, before time.Time) error {
	lastErr := removeOlder(ctx, b, arrivalsArea, before.Add(-multipartGrace))
	for upload := range b.core.ListIncompleteUploads(ctx, b.Bucket, b.prefix+dataArea+"/", true) {
		err := upload.Err
		// Some services do not say when an upload began.
		if err == nil && !upload.Initiated.IsZero() && upload.Initiated.Before(before.Add(-multipartGrace)) {
			err = b.core.AbortMultipartUpload(ctx, b.Bucket, upload.Key, upload.UploadID)
		}
		if err != nil {
			lastErr = err
		}
	}
	return lastErr
}
