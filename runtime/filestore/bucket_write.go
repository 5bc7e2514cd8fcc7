package filestore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

const (
	minPartSize = 16 << 20
	maxParts    = 10000 // S3's limit
	// partsAtOnce are on their way to S3 while the next one arrives.
	partsAtOnce = 2
	partTimeout = 5 * time.Minute
	bufferSize  = 256 << 10
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// write spools parts to disk. S3 must know a part's size first, and the library's
// way, a part in memory for each upload, would let a few slow clients fill the pod.
func (b *bucket) write(ctx context.Context, key string, body io.Reader) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	n, err := fill(body, buffer[:])
	if errors.Is(err, errEnd) {
		// The transport may still be reading its body when a failed request returns.
		return b.put(ctx, key, bytes.Clone(buffer[:n]))
	}
	if err != nil {
		return err
	}
	first, err := b.spool(buffer[:n], body, buffer[:])
	if err != nil {
		return err
	}
	defer first.discard()
	if first.size < b.partSize {
		return b.putWhole(ctx, key, first.reader(), first.size, minio.PutObjectOptions{})
	}
	uploadID, err := b.core.NewMultipartUpload(ctx, b.Bucket, b.prefix+key, minio.PutObjectOptions{})
	if err != nil {
		return err
	}
	upload := &multipartUpload{bucket: b, name: b.prefix + key, id: uploadID}
	if err = upload.send(ctx, first, func() (*part, error) { return b.spool(nil, body, buffer[:]) }); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
		defer cancel()
		err = errors.Join(err, b.core.AbortMultipartUpload(ctx, b.Bucket, upload.name, uploadID))
	}
	return err
}

type multipartUpload struct {
	*bucket
	name, id string
}

func (u *multipartUpload) send(ctx context.Context, current *part, next func() (*part, error)) (err error) {
	sending, partsCtx := errgroup.WithContext(ctx)
	sending.SetLimit(partsAtOnce)
	var parts []*part
	for ; err == nil; current, err = next() {
		if current.size == 0 || partsCtx.Err() != nil {
			current.discard()
			break
		}
		sent := current
		parts = append(parts, sent)
		sent.PartNumber = len(parts)
		sending.Go(func() error { return u.sendPart(partsCtx, sent) })
	}
	if err = cmp.Or(sending.Wait(), err, ctx.Err()); err != nil {
		return err
	}
	complete := make([]minio.CompletePart, len(parts))
	for i, sent := range parts {
		complete[i] = sent.CompletePart
	}
	_, err = u.core.CompleteMultipartUpload(ctx, u.Bucket, u.name, u.id, complete, minio.PutObjectOptions{})
	return err
}

func (u *multipartUpload) sendPart(ctx context.Context, sent *part) error {
	defer sent.discard()
	ctx, cancel := context.WithTimeout(ctx, partTimeout)
	defer cancel()
	reply, err := u.core.PutObjectPart(ctx, u.Bucket, u.name, u.id, sent.PartNumber, sent.reader(), sent.size,
		minio.PutObjectPartOptions{DisableContentSha256: true})
	sent.ETag = reply.ETag
	return err
}

// part is a piece of an upload, in a temporary file.
type part struct {
	minio.CompletePart
	file *os.File
	size int64
}

// spool takes head, and then body until the part is full.
func (b *bucket) spool(head []byte, body io.Reader, buffer []byte) (*part, error) {
	if b.spoolDir != "" {
		if err := os.MkdirAll(b.spoolDir, dirMode); err != nil {
			return nil, err
		}
	}
	file, err := os.CreateTemp(b.spoolDir, "part-")
	if err != nil {
		return nil, err
	}
	// With no name, the file is out of children's reach and ends with the process. Windows refuses this.
	_ = os.Remove(file.Name())
	spooled := &part{file: file}
	if _, err = file.Write(head); err == nil {
		rest := io.LimitReader(body, b.partSize-int64(len(head)))
		spooled.size, err = io.CopyBuffer(struct{ io.Writer }{file}, rest, buffer)
		spooled.size += int64(len(head))
	}
	if err != nil {
		spooled.discard()
		return nil, err
	}
	return spooled, nil
}

func (p *part) reader() io.ReadSeeker { return io.NewSectionReader(p.file, 0, p.size) }

// discard may be called twice.
func (p *part) discard() {
	if p.file.Close() == nil {
		_ = os.Remove(p.file.Name())
	}
}
