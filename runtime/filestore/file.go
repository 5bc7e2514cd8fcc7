package filestore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/tenant"
)

// File is a whole, committed file. Its contents never change.
type File struct {
	ID string
	// Owner is the UID of the file's tenant.
	Owner    string
	Name     string
	MIMEType string
	Size     int64
	Expires  time.Time

	attempt string
}

// storedFile is the value of a file's record.
type storedFile struct {
	Name     string `json:"name"`
	MIMEType string `json:"mimeType"`
	Size     int64  `json:"size"`
	// Attempt says which of the writers that had this id won. It is empty once the file is removed.
	Attempt string `json:"attempt"`
}

func (f File) stored() storedFile { return storedFile{f.Name, f.MIMEType, f.Size, f.attempt} }
func (f File) recordKey() string  { return key(filesArea, f.Owner, f.ID) }
func (f File) dataKey() string    { return key(dataArea, f.Owner, f.ID+attemptSeparator+f.attempt) }

const attemptSeparator = "_"

// fileID returns the id in the last part of a dataKey.
func fileID(name string) string {
	id, _, _ := strings.Cut(name, attemptSeparator)
	return id
}

// loadFile reads a file's record, even one that has expired.
func (p *place) loadFile(ctx context.Context, owner, id string) (File, error) {
	record, err := load[storedFile](ctx, p, key(filesArea, owner, id))
	value := record.Value
	return File{id, owner, value.Name, value.MIMEType, value.Size, record.Expires, value.Attempt}, err
}

// Find returns the file that a caller names. One outside its allowed tenants is unknown to it (rule S10).
func (s *Store) Find(ctx context.Context, binding tenant.Binding, id string) (file File, err error) {
	owner := Owner(binding, id)
	if owner == nil {
		return File{}, unknownFile()
	}
	err = s.do(ctx, func(p *place) error {
		file, err = p.loadFile(ctx, owner.UID, id)
		if errors.Is(err, ErrNotFound) && p.presigns() {
			file, err = s.accept(ctx, p, owner, id)
		}
		if errors.Is(err, ErrNotFound) || err == nil && (file.attempt == "" || !time.Now().Before(file.Expires)) {
			return unknownFile()
		}
		return err
	})
	return file, err
}

// Open returns a file's contents. From a directory it is an *os.File, which the kernel can copy by itself.
func (s *Store) Open(ctx context.Context, file File) (contents io.ReadSeekCloser, err error) {
	err = s.do(ctx, func(p *place) error {
		opened, size, err := p.open(ctx, file.dataKey())
		switch {
		case errors.Is(err, ErrNotFound):
			return unknownFile()
		case err != nil:
			return err
		case size != file.Size:
			return errors.Join(fmt.Errorf("%s has %d bytes, and was stored with %d", file.dataKey(), size, file.Size), opened.Close())
		}
		contents = opened
		return nil
	})
	return contents, err
}

// CopyTo copies a file into dir under its own name, which must be free, and returns the path.
// A child process may write in dir: a link that it leaves there is not followed.
func (s *Store) CopyTo(ctx context.Context, file File, dir *os.Root) (string, error) {
	contents, err := s.Open(ctx, file)
	if err != nil {
		return "", err
	}
	defer contents.Close()
	copied, err := dir.OpenFile(file.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err == nil {
		if err = errors.Join(copyAll(ctx, copied, contents, file.Size), copied.Close()); err != nil {
			err = errors.Join(err, dir.Remove(file.Name))
		}
	}
	if err != nil {
		s.log.Warn("a file was not copied to a working directory", "error", briefly(err))
		return "", fmt.Errorf("the file could not be copied for the program (%s); try again", briefly(err))
	}
	return filepath.Join(dir.Name(), file.Name), nil
}

// copyAll copies in steps, because the kernel's copy between files does not see ctx.
func copyAll(ctx context.Context, to io.Writer, from io.Reader, size int64) error {
	const step = 32 << 20
	for ; size > 0 && ctx.Err() == nil; size -= step {
		if _, err := io.CopyN(to, from, min(size, step)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// Keep makes a file last at least until a time, and returns it as it is now.
func (s *Store) Keep(ctx context.Context, file File, until time.Time) (File, error) {
	if !until.After(file.Expires) {
		return file, nil
	}
	file.Expires = until.UTC()
	return file, s.do(ctx, func(p *place) error { return save(ctx, p.put, file.recordKey(), file.stored(), until) })
}

// Remove deletes a file. An empty record stays until it expires, so that its upload link stays used up.
func (s *Store) Remove(ctx context.Context, file File) error {
	return s.do(ctx, func(p *place) error {
		if err := p.remove(ctx, file.dataKey()); err != nil {
			return err
		}
		return save(ctx, p.put, file.recordKey(), storedFile{}, file.Expires)
	})
}
