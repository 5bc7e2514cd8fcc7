package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The first Landlock ABI that has each feature.
const (
	truncateABI   = 3
	scopeABI      = 6
	unixSocketABI = 9
)

const (
	useFile      = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSResolveUnix
	useDevice    = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate
	makeDevice   = ll.AccessFSMakeChar | ll.AccessFSMakeBlock
	allOfABI3    = ll.AccessFSTruncate<<1 - 1
	ownDirectory = allOfABI3&^makeDevice | ll.AccessFSResolveUnix
)

var landlockABI = sync.OnceValue(func() int {
	version, _ := ll.LandlockGetABIVersion() // negative without Landlock
	return version
})

// Available returns ErrUnavailable if this machine cannot confine a child.
func Available() error {
	if landlockABI() < truncateABI {
		return ErrUnavailable
	}
	return nil
}

// systemFile is one of the few entries of /proc and /dev that children may use.
type systemFile struct {
	fd     int
	access uint64
}

// systemFiles stay open, because a rule names an inode, and procfs replaces those that nobody holds.
var systemFiles = sync.OnceValue(func() (files []systemFile) {
	add := func(directory string, access uint64, patterns ...string) {
		for _, pattern := range patterns {
			paths, _ := filepath.Glob(filepath.Join(directory, pattern))
			for _, path := range paths {
				if fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
					files = append(files, systemFile{fd, access})
				}
			}
		}
	}
	add("/proc", ll.AccessFSReadFile, "cgroups", "cpuinfo", "filesystems", "loadavg", "meminfo", "stat", "sys", "uptime", "version")
	add("/dev", useDevice, "null", "zero", "full", "random", "urandom", "dri", "kfd", "nvidia*")
	return files
})

type ruleset struct {
	fd      int
	handled uint64
}

// newRuleset returns the Landlock rules of one child, for the launcher to enforce.
func newRuleset(dir *Dir, options Options) (*os.File, error) {
	if err := Available(); err != nil {
		return nil, err
	}
	attributes := ll.RulesetAttr{HandledAccessFS: allOfABI3}
	if landlockABI() >= scopeABI {
		attributes.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	if landlockABI() >= unixSocketABI {
		attributes.HandledAccessFS |= ll.AccessFSResolveUnix
	}
	fd, err := ll.LandlockCreateRuleset(&attributes, 0)
	if err != nil {
		return nil, fmt.Errorf("creating the Landlock rules: %w", err)
	}
	r := ruleset{fd, attributes.HandledAccessFS}
	closed := options.realPaths(slices.Concat([]string{"/proc", "/dev", options.WorkDir}, podSecrets, options.Closed))
	hidden := append(options.realPaths(options.Hidden), closed...)
	err = errors.Join(r.allowPath(dir.top, ownDirectory), r.allowAllBut("/", newPathSet(hidden), newPathSet(closed)))
	for _, file := range systemFiles() {
		err = errors.Join(err, r.allow(file.fd, file.access))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("adding a Landlock rule: %w", err), unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), "landlock"), nil
}

func (o Options) realPaths(paths []string) (resolved []string) {
	for _, path := range paths {
		if path != "" {
			resolved = append(resolved, realPath(o.absolute(path)))
		}
	}
	return resolved
}

// realPath resolves the links in a path, whose end need not exist yet.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// allowAllBut lets the child read and run what is in a directory, except the hidden paths below it.
// Landlock can only allow, so the directories on the way to a hidden path are allowed entry by entry.
func (r ruleset) allowAllBut(directory string, hidden, closed pathSet) error {
	// The right to list is inherited, so it is given only where it reveals no closed directory.
	if !closed.above[directory] {
		if err := r.allowPath(directory, ll.AccessFSReadDir); err != nil {
			return err
		}
	}
	entries, _ := os.ReadDir(directory) // what we cannot list stays closed
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		var err error
		switch {
		case entry.Type()&fs.ModeSymlink != 0 || hidden.paths[path]:
		case !entry.IsDir():
			err = r.allowPath(path, useFile)
		case hidden.above[path]:
			err = r.allowAllBut(path, hidden, closed)
		default:
			err = r.allowPath(path, useFile|ll.AccessFSReadDir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pathSet holds clean, absolute paths, and the directories on the way to them.
type pathSet struct{ paths, above map[string]bool }

func newPathSet(paths []string) pathSet {
	set := pathSet{make(map[string]bool, len(paths)), map[string]bool{}}
	for _, path := range paths {
		set.paths[path] = true
		for parent := filepath.Dir(path); !set.above[parent]; parent = filepath.Dir(parent) {
			set.above[parent] = true
		}
	}
	return set
}

// allowPath adds a rule. A path that has gone or changed meanwhile, or that can take no rule, stays closed.
func (r ruleset) allowPath(path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err == nil {
		err = errors.Join(r.allow(fd, access), unix.Close(fd))
	}
	for _, harmless := range []error{unix.ENOENT, unix.EACCES, unix.ENOTDIR, unix.EINVAL, unix.EBADFD, unix.ESTALE, unix.ENOTCONN} {
		if errors.Is(err, harmless) {
			return nil
		}
	}
	return err
}

func (r ruleset) allow(fd int, access uint64) error {
	return ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: access & r.handled, ParentFd: fd}, 0)
}
