package filestore

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// The group is a pod's fsGroup, which keeps a volume usable when the image's user changes.
	fileMode = 0o660
	dirMode  = 0o770
	// scratchArea holds small objects until they are whole.
	scratchArea = "scratch"
)

// directory keeps each object in a file. It takes no locks, so it works on NFS too.
type directory struct{ root string }

func (d *directory) path(key string) string { return filepath.Join(d.root, filepath.FromSlash(key)) }

func (d *directory) write(_ context.Context, key string, body io.Reader) error {
	err := writeFile(d.path(key), func(file *os.File) error {
		writer := &eagerWriter{file: file}
		defer writer.flushing.Wait()
		_, err := io.Copy(writer, body)
		return err
	})
	if err != nil {
		return err
	}
	// This fails if the writer paused for so long that a sweep took the file.
	now := time.Now()
	return errors.Join(os.Chtimes(d.path(key), now, now), syncDir(filepath.Dir(d.path(key))))
}

// writeFile returns once the bytes are on the disk, so that a record never outlives them in a power cut.
func writeFile(path string, write func(*os.File) error) error {
	var file *os.File
	err := inDir(path, func() (err error) {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
		return err
	})
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// inDir runs an operation that makes path, and makes the parent if that was missing.
func inDir(path string, operation func() error) error {
	if err := operation(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	return operation()
}

func (d *directory) open(_ context.Context, key string) (io.ReadSeekCloser, int64, error) {
	file, err := os.Open(d.path(key))
	if err != nil {
		return nil, 0, missing(err)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// create uses a hard link, which unlike a rename fails when the name is taken.
func (d *directory) create(_ context.Context, key string, data []byte) error {
	err := d.publish(key, data, os.Link)
	if errors.Is(err, fs.ErrExist) {
		return ErrExists
	}
	return err
}

func (d *directory) put(_ context.Context, key string, data []byte) error {
	return d.publish(key, data, os.Rename)
}

func (d *directory) publish(key string, data []byte, name func(from, to string) error) error {
	scratch, path := d.path(scratchArea+"/"+rand.Text()), d.path(key)
	defer func() { _ = os.Remove(scratch) }() // after a rename it is gone already
	err := writeFile(scratch, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
	if err != nil {
		return err
	}
	if err := inDir(path, func() error { return name(scratch, path) }); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func (d *directory) get(_ context.Context, key string) ([]byte, error) {
	data, err := os.ReadFile(d.path(key))
	return data, missing(err)
}

func (d *directory) list(ctx context.Context, prefix string) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		err := fs.WalkDir(os.DirFS(d.root), prefix, func(key string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil && !entry.IsDir() {
				info, err = entry.Info()
			}
			switch {
			case errors.Is(err, fs.ErrNotExist): // never made, or just removed
			case err != nil:
				return err
			case info != nil && !yield(object{key, info.Size(), info.ModTime()}, nil):
				return fs.SkipAll
			}
			return ctx.Err()
		})
		if err != nil {
			yield(object{}, err)
		}
	}
}

func (d *directory) remove(_ context.Context, key string) error {
	if err := os.Remove(d.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d *directory) tidy(ctx context.Context, before time.Time) error {
	return removeOlder(ctx, d, scratchArea, before)
}

func missing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotFound
	}
	return err
}

// eagerWriter has the disk work while the stream is still arriving, so that the last sync is short.
type eagerWriter struct {
	file             *os.File
	written, flushed int64
	// Starting a flush can block, so it runs beside the stream, one at a time.
	flushing sync.WaitGroup
	busy     atomic.Bool
}

func (w *eagerWriter) Write(data []byte) (int, error) {
	const flushSize = 8 << 20
	n, err := w.file.Write(data)
	if w.written += int64(n); w.written-w.flushed >= flushSize && w.busy.CompareAndSwap(false, true) {
		offset, length := w.flushed, w.written-w.flushed
		w.flushing.Go(func() {
			defer w.busy.Store(false)
			startFlush(w.file, offset, length)
		})
		w.flushed = w.written
	}
	return n, err
}
