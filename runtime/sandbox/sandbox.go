// Package sandbox starts child processes that can read neither the runtime's secrets nor each other,
// and that leave nothing behind.
package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"evamcp.dev/operator/runtime/layout"
)

// ErrUnavailable means that this machine cannot confine a child.
var ErrUnavailable = errors.New("the sandbox needs Landlock ABI 3 (Linux 6.2 or later, with Landlock enabled), which this machine lacks; " +
	"to run programs without isolation between tenants, set spec.sandbox.mode to Disabled, or pass --no-sandbox to evamcp serve")

// podSecrets are the mounts of a runtime pod that no child may read.
var podSecrets = []string{layout.SnapshotDir, layout.FilesDir, "/var/run/secrets"}

// Options configure a Sandbox.
type Options struct {
	// WorkDir holds the children's directories. Several processes may share it.
	WorkDir string
	// Closed are directories that children can neither read nor list, besides WorkDir and the fixed mounts of a pod.
	Closed []string
	// Hidden are files and directories that children cannot read. The names in them may be listed, because
	// otherwise the directories above could not be, and Python imports nothing from one that it cannot list.
	Hidden []string
	// Base is where relative paths start, these and a program's own. The default is the current directory.
	Base string
	// Env is what children inherit: PodEnv or LocalEnv.
	Env []string
}

// Sandbox starts children. It touches the disk only when the first one needs a directory.
type Sandbox struct {
	options Options

	mu   sync.Mutex
	own  string       // this process's directory in WorkDir
	lock *flock.Flock // held while own is in use
}

// New returns a sandbox.
func New(options Options) *Sandbox {
	if options.Base == "" {
		options.Base, _ = os.Getwd() // without one, no relative path leads anywhere
	}
	return &Sandbox{options: options}
}

func (o Options) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(o.Base, path)
}

// Options returns the settings, for a worker that starts children of its own.
func (s *Sandbox) Options() Options {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.options
}

// SetHidden replaces Options.Hidden for the children that start from now on.
func (s *Sandbox) SetHidden(paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.options.Hidden = paths
}

// Close removes the children's directories. Stop the children first.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock == nil {
		return nil
	}
	err := release(s.lock)
	s.lock = nil
	return err
}

const lockSuffix = ".lock"

// ownDir returns this process's directory. Making it also clears what dead processes left in WorkDir.
func (s *Sandbox) ownDir() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock != nil {
		return s.own, nil
	}
	work := s.options.absolute(s.options.WorkDir)
	if err := os.MkdirAll(work, 0o700); err != nil {
		return "", err
	}
	clearAbandoned(work)
	// Short, because the path of a Unix socket in TMPDIR may have only 107 bytes.
	own := filepath.Join(work, rand.Text()[:8])
	lock := flock.New(own + lockSuffix)
	if err := lock.Lock(); err != nil {
		return "", fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	if err := os.Mkdir(own, 0o700); err != nil {
		return "", errors.Join(err, release(lock))
	}
	s.own, s.lock = own, lock
	return own, nil
}

func clearAbandoned(work string) {
	entries, _ := os.ReadDir(work)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), lockSuffix) {
			lock := flock.New(filepath.Join(work, entry.Name()))
			if free, _ := lock.TryLock(); free {
				_ = release(lock) // what stays is tried again at the next start
			}
		}
	}
}

// release removes the directory that a held lock stands for, and then the lock.
func release(lock *flock.Flock) error {
	if err := errors.Join(removeAll(strings.TrimSuffix(lock.Path(), lockSuffix)), lock.Unlock()); err != nil {
		return err
	}
	return os.RemoveAll(lock.Path())
}

// PodEnv is what children inherit in a pod: the image's and the pod's variables,
// without the runtime's own and the hidden ones.
func PodEnv(hidden ...string) []string {
	return inherit(func(name string) bool { return !strings.HasPrefix(name, "EVAMCP_") && !slices.Contains(hidden, name) })
}

// LocalEnv is what children inherit under evamcp serve, whose environment is a developer's own.
func LocalEnv() []string {
	return inherit(func(name string) bool { return slices.Contains([]string{"PATH", "LANG", "TZ"}, strings.ToUpper(name)) })
}

func inherit(keep func(name string) bool) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !keep(name)
	})
}
