package filestore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"

	"github.com/minio/minio-go/v7"
)

// Reason is the kind of an Error, for errors.Is. Its text is the word that audit lines carry.
type Reason string

func (r Reason) Error() string { return string(r) }

// The reasons.
const (
	ErrNotFound    Reason = "notFound"
	ErrExists      Reason = "exists"
	ErrEmpty       Reason = "empty"
	ErrCut         Reason = "cut"
	ErrTooLarge    Reason = "maxSize"
	ErrOverLimit   Reason = "storage"
	ErrFull        Reason = "diskFull"
	ErrUnavailable Reason = "store"
)

// Error is a failure in words that any caller may see: it names no path, bucket or other tenant.
type Error struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	cause   error
}

func (e *Error) Error() string { return e.Message }

// Is matches the Reason.
func (e *Error) Is(target error) bool { return target == e.Reason }

// Unwrap returns the reader's own error behind an ErrCut.
func (e *Error) Unwrap() error { return e.cause }

func refuse(reason Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// unknownFile is the one answer for a file that never was, has expired or is another tenant's.
func unknownFile() *Error {
	return refuse(ErrNotFound, "there is no such file: it has not been uploaded yet, it has expired, or its id is wrong; upload or make the file again")
}

func tooLarge(maxSize int64) *Error {
	return refuse(ErrTooLarge, "the file is larger than the limit of %s (files.maxSize); send a smaller file", sizeText(maxSize))
}

// explain turns a failure of the directory or bucket into an Error, and logs the details.
func (s *Store) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if reason, ok := errors.AsType[Reason](err); ok {
		return reason
	}
	s.log.Error("the file store failed", "error", err)
	signal(s.doubted)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || hasStatus(err, http.StatusInsufficientStorage) {
		return refuse(ErrFull, "the file store is full, and nothing was saved; try again when older files have expired, or ask the administrator to enlarge it")
	}
	return refuse(ErrUnavailable, "the file store failed (%s); try again, and if it fails again, ask the administrator to read the server's log", briefly(err))
}

func briefly(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if reply, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return fmt.Sprintf("S3 answered %d %.64s", reply.StatusCode, reply.Code)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the certificate of S3 is not trusted; see files.s3.caBundle"
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host of S3 was not found"
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return "S3 did not answer in time"
	}
	return "it could not be read or written"
}

// sizeText writes a limit the way the spec does, when that is exact.
func sizeText(size int64) string {
	unit := "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if size == 0 || size%1024 != 0 {
			break
		}
		size, unit = size/1024, larger
	}
	return fmt.Sprintf("%d %s", size, unit)
}
