// Package filestore keeps tenants' files and small records in a directory or an S3 bucket.
// Any number of processes may share either one: they agree through objects that are created once.
package filestore

import (
	"cmp"
	"context"
	"io"
	"iter"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"evamcp.dev/operator/runtime/snapshot"
)

// A key is area/owner/name, where the owner is a tenant's UID.
const (
	filesArea    = "files"    // a file's record; creating it commits the file
	dataArea     = "data"     // the bytes of one attempt at a file
	recordsArea  = "records"  // followed by the kind of record
	arrivalsArea = "arrivals" // what clients have sent to pre-signed links, until it is accepted
)

// objects is what a directory and a bucket have in common. A missing key is ErrNotFound.
type objects interface {
	// write streams to a key that no other writer uses. After a failure the caller removes it.
	write(ctx context.Context, key string, body io.Reader) error
	open(ctx context.Context, key string) (contents io.ReadSeekCloser, size int64, err error)
	// create stores a small object atomically, or returns ErrExists.
	create(ctx context.Context, key string, data []byte) error
	// put stores a small object atomically, in place of any other.
	put(ctx context.Context, key string, data []byte) error
	get(ctx context.Context, key string) ([]byte, error)
	// list yields everything below a prefix of whole segments.
	list(ctx context.Context, prefix string) iter.Seq2[object, error]
	// remove succeeds if the key is missing.
	remove(ctx context.Context, key string) error
	// tidy discards what writers that died left outside any key.
	tidy(ctx context.Context, before time.Time) error
}

type object struct {
	key      string
	size     int64
	modified time.Time
}

// Store is a server's files. It lasts as long as the process, and follows Configure.
type Store struct {
	// SpoolDir is where a part of a large file waits on its way to a bucket.
	// Empty is the system's temporary directory. Set it before Configure.
	SpoolDir string

	directory *directory
	log       *slog.Logger
	current   atomic.Pointer[place]
	changed   chan struct{} // wakes the sweep
	doubted   chan struct{} // wakes the probe of the bucket
	accounts  sync.Map      // tenant UID to *account
	arrivals  arrivals
}

// place is the store under one set of settings. An operation stays with the place that it began in.
type place struct {
	objects
	bucket  *bucket // the same as objects, or nil for a directory
	maxSize int64
	ttl     time.Duration
}

// New returns a store that uses dir unless its settings name a bucket. It is off until Configure.
func New(dir string, log *slog.Logger) *Store {
	s := &Store{directory: &directory{root: dir}, log: log, changed: make(chan struct{}, 1), doubted: make(chan struct{}, 1)}
	s.arrivals.expected = make(chan struct{}, 1)
	return s
}

// Configure follows a snapshot. Nil files turn the store off, and so does an error.
// The CA bundle must be plain PEM by now. It does no I/O, and calls must not overlap.
func (s *Store) Configure(files *snapshot.Files, server *snapshot.Server) error {
	next, err := s.placeFor(files, server)
	if old := s.current.Swap(next); old != nil && old.bucket != nil && (next == nil || next.bucket != old.bucket) {
		old.bucket.transport.CloseIdleConnections()
	}
	if _, known := s.Health(); !known {
		signal(s.doubted)
	}
	signal(s.changed)
	return err
}

func (s *Store) placeFor(files *snapshot.Files, server *snapshot.Server) (*place, error) {
	if files == nil {
		return nil, nil
	}
	next := &place{objects: s.directory, maxSize: files.MaxSize, ttl: files.TTL}
	if files.S3 == nil {
		return next, nil
	}
	settings := bucketSettings{
		S3: *files.S3, access: server.Storage, spoolDir: s.SpoolDir, partSize: max(minPartSize, files.MaxSize/maxParts+1),
		// A tenant may belong to several servers, and they may share a bucket.
		prefix: cmp.Or(server.Namespace, "default") + "/" + server.Name + "/",
	}
	var err error
	if old := s.current.Load(); old != nil && old.bucket != nil && old.bucket.bucketSettings == settings {
		next.bucket = old.bucket
	} else if next.bucket, err = newBucket(settings); err != nil {
		return nil, err
	}
	next.objects = next.bucket
	return next, nil
}

// TTL is how long a file is kept, or zero while the store is off.
func (s *Store) TTL() time.Duration {
	if p := s.current.Load(); p != nil {
		return p.ttl
	}
	return 0
}

func (s *Store) place() (*place, error) {
	if p := s.current.Load(); p != nil {
		return p, nil
	}
	return nil, refuse(ErrUnavailable, "this server has no working file store; ask the administrator to check spec.files")
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// key escapes each part, so that no owner or name can reach outside its own segment.
func key(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = strings.ReplaceAll(url.QueryEscape(part), ".", "%2E")
	}
	return strings.Join(escaped, "/")
}

// ownerAndName returns the last two parts of a key, or false if key did not make it.
func ownerAndName(objectKey string) (owner, name string, ours bool) {
	parts := strings.Split(objectKey, "/")
	if len(parts) < 3 {
		return "", "", false
	}
	owner, ownerErr := url.QueryUnescape(parts[len(parts)-2])
	name, nameErr := url.QueryUnescape(parts[len(parts)-1])
	return owner, name, ownerErr == nil && nameErr == nil
}
