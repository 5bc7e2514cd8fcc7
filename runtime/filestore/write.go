package filestore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/tenant"
)

// settleTimeout bounds the steps that must run to their end although the caller has left.
const settleTimeout = 30 * time.Second

// Draft describes a file that is about to be written.
type Draft struct {
	// ID is from NewID for the same tenant, or empty for a new one.
	ID string `json:"id"`
	// Name is any text: it goes through CleanName.
	Name string `json:"name"`
	// MIMEType may be empty, and then follows from the name.
	MIMEType string `json:"-"`
	// Size, if positive, is what the sender announced. It brings a refusal forward, and is held to.
	Size int64 `json:"-"`
	// Lifetime counts from the commit. It is the store's TTL unless this is longer.
	Lifetime time.Duration `json:"lifetime,omitempty"`
	// RefuseEmpty is for uploads, where no bytes mean a mistake.
	RefuseEmpty bool `json:"-"`
}

// Write streams body into a file of t. The file appears only when it is whole, and only once:
// of all the writers with one id, in any process, the rest get ErrExists.
func (s *Store) Write(ctx context.Context, t *tenant.Tenant, draft Draft, body io.Reader) (file File, err error) {
	ctx, cancel := t.Within(ctx)
	defer cancel(nil)
	err = s.do(ctx, func(p *place) error {
		file, err = s.add(ctx, p, t, draft, func(key string, admit func(int64) error) error {
			source := &meteredReader{ctx: ctx, body: body, admit: admit}
			// A library may wrap or swallow the reader's error, which says more than its own.
			err := p.write(ctx, key, source)
			return cmp.Or(source.err, err)
		})
		return err
	})
	return file, err
}

// Admit says, before any bytes travel, whether a Write of at least size bytes would be refused. The id may be empty.
func (s *Store) Admit(ctx context.Context, t *tenant.Tenant, id string, size int64) error {
	return s.do(ctx, func(p *place) error {
		if err := p.checkFree(ctx, t.UID, id); err != nil {
			return err
		}
		claim := s.claim(p, t, id)
		defer claim.release()
		return claim.settle(ctx, max(size, 0))
	})
}

func (p *place) checkFree(ctx context.Context, owner, id string) error {
	if id == "" {
		return nil
	}
	if _, err := p.get(ctx, key(filesArea, owner, id)); !errors.Is(err, ErrNotFound) {
		return cmp.Or[error](err, alreadyThere())
	}
	return nil
}

// filler puts bytes under a key. It calls admit with the total so far, and stops when that fails.
type filler func(key string, admit func(total int64) error) error

func (s *Store) add(ctx context.Context, p *place, t *tenant.Tenant, draft Draft, fill filler) (File, error) {
	file := File{ID: cmp.Or(draft.ID, NewID(t.UID)), Owner: t.UID, Name: CleanName(draft.Name), attempt: strings.ToLower(rand.Text()[:randomLength])}
	file.MIMEType = mediaType(draft.MIMEType, file.Name)
	if err := p.checkFree(ctx, t.UID, draft.ID); err != nil {
		return File{}, err
	}
	claim := s.claim(p, t, file.ID)
	defer claim.release()
	if err := claim.settle(ctx, max(draft.Size, 0)); err != nil {
		return File{}, err
	}
	err := fill(file.dataKey(), func(total int64) error { file.Size = total; return claim.grow(ctx, total) })
	if err = cmp.Or(err, draft.check(file.Size), context.Cause(ctx)); err == nil {
		err = claim.settle(ctx, file.Size)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	if err == nil {
		file.Expires = time.Now().Add(max(p.ttl, draft.Lifetime)).UTC()
		// After any other failure the record may exist, so the bytes are left for the sweep to judge.
		if err = p.commit(ctx, file); !errors.Is(err, ErrExists) {
			claim.keep()
			return file, err
		}
	}
	if removeErr := p.remove(ctx, file.dataKey()); removeErr != nil {
		s.log.Warn("the bytes of a failed write are left for the next clean-up", "error", removeErr)
	}
	return File{}, err
}

func (p *place) commit(ctx context.Context, file File) error {
	err := save(ctx, p.create, file.recordKey(), file.stored(), file.Expires)
	if !errors.Is(err, ErrExists) {
		return err
	}
	// A request that was repeated after a lost reply finds its own record.
	winner, err := p.loadFile(ctx, file.Owner, file.ID)
	if err != nil || winner.attempt == file.attempt {
		return err
	}
	return alreadyThere()
}

func alreadyThere() *Error {
	return refuse(ErrExists, "this file has already been uploaded, and stays as it is; to send another, ask for a new upload link")
}

func (d Draft) check(size int64) error {
	switch {
	case d.Size > 0 && size != d.Size:
		return refuse(ErrCut, "the file has %d bytes where %d were announced, and nothing was saved; send it again", size, d.Size)
	case d.RefuseEmpty && size == 0:
		return refuse(ErrEmpty, "the file is empty, and nothing was saved; send a file that has contents")
	}
	return nil
}

// meteredReader holds a stream to the limits, and remembers why it stopped.
type meteredReader struct {
	ctx   context.Context
	body  io.Reader
	admit func(total int64) error
	total int64
	err   error
}

func (r *meteredReader) Read(buffer []byte) (int, error) {
	if r.err = cmp.Or(r.err, r.ctx.Err()); r.err != nil {
		return 0, r.err
	}
	n, err := fill(r.body, buffer)
	r.total += int64(n)
	if err != nil && !errors.Is(err, errEnd) {
		r.err = &Error{ErrCut, fmt.Sprintf("the file was cut short after %d bytes (%v), and nothing was saved; try again", r.total, err), err}
	} else {
		r.err = r.admit(r.total)
	}
	switch {
	case r.err != nil:
		return 0, r.err
	case err != nil:
		return n, io.EOF
	}
	return n, nil
}

// errEnd is a stream's true end. An error that only wraps io.EOF is a stream that was cut.
var errEnd = errors.New("the end of the stream")

// fill is not io.ReadFull, which reports a short last piece and a cut HTTP body with the same error.
func fill(from io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = from.Read(buffer[n:])
		n += more
	}
	if err == io.EOF {
		err = errEnd
	}
	return n, err
}
