package filestore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/minio/minio-go/v7"
)

// readTimeout is how long S3 may leave a read with no bytes.
const readTimeout = time.Minute

// objectReader streams an object with one request, and another for each jump.
type objectReader struct {
	bucket *bucket
	key    string
	ctx    context.Context
	cancel context.CancelFunc
	stall  *time.Timer

	size, position int64
	body           io.ReadCloser
	bodyPosition   int64
}

func (b *bucket) open(ctx context.Context, key string) (io.ReadSeekCloser, int64, error) {
	ctx, cancel := context.WithCancel(ctx)
	body, info, _, err := b.core.GetObject(ctx, b.Bucket, b.prefix+key, minio.GetObjectOptions{})
	if err != nil {
		cancel()
		return nil, 0, absent(err)
	}
	r := &objectReader{bucket: b, key: key, ctx: ctx, cancel: cancel, size: info.Size, body: body, stall: time.AfterFunc(readTimeout, cancel)}
	r.stall.Stop()
	return r, r.size, nil
}

func (r *objectReader) Read(buffer []byte) (int, error) {
	if r.position >= r.size {
		return 0, io.EOF
	}
	r.stall.Reset(readTimeout)
	defer r.stall.Stop()
	var n int
	err := r.catchUp()
	if err == nil {
		n, err = r.body.Read(buffer)
		r.position += int64(n)
		r.bodyPosition = r.position
	}
	if err != nil && r.position < r.size {
		return n, refuse(ErrUnavailable, "the file store failed in the middle of the file (%s); try again", briefly(err))
	}
	return n, nil
}

func (r *objectReader) catchUp() error {
	if r.position == r.bodyPosition {
		return nil
	}
	var options minio.GetObjectOptions
	options.Set("Range", fmt.Sprintf("bytes=%d-", r.position))
	body, info, _, err := r.bucket.core.GetObject(r.ctx, r.bucket.Bucket, r.bucket.prefix+r.key, options)
	if err != nil {
		return err
	}
	if info.Size != r.size-r.position {
		return errors.Join(errors.New("S3 ignored a range"), body.Close())
	}
	r.body, body = body, r.body
	r.bodyPosition = r.position
	return body.Close()
}

func (r *objectReader) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += r.position
	case io.SeekEnd:
		offset += r.size
	}
	if offset < 0 {
		return 0, errors.New("seek before the start of the file")
	}
	r.position = offset
	return offset, nil
}

func (r *objectReader) Close() error {
	defer r.cancel()
	return r.body.Close()
}
