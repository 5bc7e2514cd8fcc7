package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// MaxFiles bounds the entries that Dir.Files looks at.
const MaxFiles = 1000

// Dir is all that one child may write: its working directory, HOME and TMPDIR.
// Its methods take names within the working directory, and no link of the child's leads them out of it.
type Dir struct {
	top  string
	work *os.Root
}

// NewDir makes the directories of one child. Call Remove when it has stopped.
func (s *Sandbox) NewDir() (*Dir, error) {
	own, err := s.ownDir()
	if err != nil {
		return nil, directoryError(err)
	}
	d := &Dir{top: filepath.Join(own, rand.Text()[:16])}
	for _, path := range []string{d.top, d.Path("."), d.home(), d.temp()} {
		err = errors.Join(err, os.Mkdir(path, 0o700))
	}
	if err == nil {
		d.work, err = os.OpenRoot(d.Path("."))
	}
	if err != nil {
		return nil, directoryError(errors.Join(err, removeAll(d.top)))
	}
	return d, nil
}

func directoryError(err error) error {
	return fmt.Errorf("no directory could be made for the program; check that the disk is writable and not full: %w", err)
}

// Path returns the absolute path of name, as the child sees it.
func (d *Dir) Path(name string) string { return filepath.Join(d.top, "work", name) }

func (d *Dir) home() string { return filepath.Join(d.top, "home") }
func (d *Dir) temp() string { return filepath.Join(d.top, "tmp") }

// Mkdir makes a directory and its parents.
func (d *Dir) Mkdir(name string) error { return d.work.MkdirAll(name, 0o700) }

// Create makes a new file and its parents.
func (d *Dir) Create(name string) (*os.File, error) {
	if err := d.Mkdir(filepath.Dir(name)); err != nil {
		return nil, err
	}
	return d.work.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// OpenRoot makes a directory if it is missing, and opens it.
func (d *Dir) OpenRoot(name string) (*os.Root, error) {
	if err := d.Mkdir(name); err != nil {
		return nil, err
	}
	return d.work.OpenRoot(name)
}

// Delete removes a file, or a directory and its contents.
func (d *Dir) Delete(name string) error { return d.work.RemoveAll(name) }

// Open opens a regular file. It does not block on a FIFO.
func (d *Dir) Open(name string) (*os.File, error) {
	file, err := d.work.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%q is not a regular file", name), err, file.Close())
	}
	return file, nil
}

// File is a regular file in a Dir.
type File struct {
	// Path is what Open takes. It uses forward slashes.
	Path string
	fs.FileInfo
}

// Files lists the regular files in and below a directory, sorted by path. It leaves out links, FIFOs and sockets.
func (d *Dir) Files(directory string) ([]File, error) {
	walk := fileWalk{root: d.work, left: MaxFiles}
	if err := walk.add(directory); err != nil {
		return nil, err
	}
	return walk.sorted(), nil
}

// Remove deletes the directories.
func (d *Dir) Remove() error { return errors.Join(d.work.Close(), removeAll(d.top)) }

// Discard is Remove for a caller whose own work does not depend on it. A failure goes to the log.
func (d *Dir) Discard() {
	if err := d.Remove(); err != nil {
		slog.Warn("a program's directory stays until the next start", "error", err)
	}
}

// removeAll also removes directories that a child has made read-only.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	err = fs.WalkDir(parent.FS(), filepath.Base(path), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = parent.Chmod(name, 0o700)
		}
		return err
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// env returns the variables that point a child at its directories.
func (d *Dir) env() []string {
	env := []string{"HOME=" + d.home(), "TMPDIR=" + d.temp()}
	if runtime.GOOS == "windows" {
		env = append(env, "USERPROFILE="+d.home(), "TEMP="+d.temp(), "TMP="+d.temp())
	}
	return env
}
