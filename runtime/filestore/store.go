// Package filestore keeps tenants' files and small records in a directory or an S3 bucket.
// Any number of processes may share either one: they agree through objects that are created once.
package filestore

import (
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
	filesArea   = "files"   // a file's record; creating it commits the file
	dataArea    = "data"    // the bytes of one attempt at a file
	recordsArea = "records" // followed by the kind of record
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
	directory *directory
	log       *slog.Logger
	current   atomic.Pointer[place]
	changed   chan struct{}
	accounts  sync.Map // tenant UID to *account
}

// place is the store under one set of settings. An operation stays with the place that it began in.
type place struct {
	objects
	maxSize int64
	ttl     time.Duration
}

// New returns a store that uses dir unless its settings name a bucket. It is off until Configure.
func New(dir string, log *slog.Logger) *Store {
	return &Store{directory: &directory{root: dir}, log: log, changed: make(chan struct{}, 1)}
}

// Configure follows a snapshot. Nil files turn the store off. The CA bundle must be plain PEM by now.
// It does no I/O, and calls must not overlap.
func (s *Store) Configure(files *snapshot.Files, _ *snapshot.Server) error {
	if files == nil {
		s.current.Store(nil)
		return nil
	}
	s.current.Store(&place{objects: s.directory, maxSize: files.MaxSize, ttl: files.TTL})
	signal(s.changed)
	return nil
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
