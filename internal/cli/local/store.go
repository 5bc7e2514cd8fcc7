// Package local does the operator's part for a server that runs from files.
package local

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"evamcp.dev/operator/runtime/seal"
)

// Store is one server's part of the data directory. Several processes may use it at once.
type Store struct {
	// Root is the whole data directory, which child processes must not read.
	Root string
	// Dir is the server's folder in it.
	Dir string

	// What was last read or made stands in when the disk fails, so that revocation still goes through.
	last struct {
		keys   seal.Keys
		tokens string
		ledger ledger
	}
	unsaved bool
}

// openStore finds a server's folder. The default root is shared by all of a user's projects, so
// there the folder's name also depends on which file holds the server.
func openStore(root, namespace, name, file string) (*Store, error) {
	folder := namespace + "." + name
	if root == "" {
		home, homeErr := os.UserHomeDir()
		path, pathErr := filepath.Abs(file)
		if err := errors.Join(homeErr, pathErr); err != nil {
			return nil, fmt.Errorf("%w; give --data-dir", err)
		}
		digest := sha256.Sum256([]byte(namespace + " " + path))
		root, folder = filepath.Join(home, ".evamcp"), name+"-"+hex.EncodeToString(digest[:4])
	}
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	return &Store{Root: root, Dir: filepath.Join(root, folder)}, nil
}

// FilesDir is the file store.
func (s *Store) FilesDir() string { return filepath.Join(s.Dir, "files") }

// WorkDir holds child processes' directories. Its path is short, since sockets in it have a limit on theirs.
func (s *Store) WorkDir() string { return filepath.Join(s.Root, "work") }

// TokenFile holds the valid tokens, one to a line, as the generated Secret does.
func (s *Store) TokenFile() string { return filepath.Join(s.Dir, "token") }

func (s *Store) keysFile() string   { return filepath.Join(s.Dir, "keys.json") }
func (s *Store) ledgerFile() string { return filepath.Join(s.Dir, "tenants.json") }

// lock keeps other processes out until unlock is called. Whatever writes needs it.
func (s *Store) lock() (unlock func(), err error) {
	lock := flock.New(filepath.Join(s.Dir, "lock"))
	if err := errors.Join(os.MkdirAll(s.Dir, 0o700), lock.Lock()); err != nil {
		return nil, fmt.Errorf("%w; give --data-dir a folder that you can write to", err)
	}
	return func() { _ = lock.Unlock() }, nil // the lock ends with the process at the latest
}

func (s *Store) keys() (seal.Keys, error) {
	data, err := readOrCreate(s.keysFile(), func() ([]byte, error) { return seal.Keys{seal.NewKey(time.Now())}.Encode() })
	if err != nil {
		return s.last.keys, err
	}
	keys, err := seal.DecodeKeys(data)
	if err != nil {
		return s.last.keys, fmt.Errorf("%s: %w, or delete it, which ends every session and link", s.keysFile(), err)
	}
	s.last.keys = keys
	return keys, nil
}

func (s *Store) tokens() (string, error) {
	data, err := readOrCreate(s.TokenFile(), func() ([]byte, error) { return []byte(strings.ToLower(rand.Text()+rand.Text()) + "\n"), nil })
	if err == nil && (s.last.tokens == "" || !beingWritten(s.TokenFile())) {
		s.last.tokens = strings.TrimPrefix(string(data), "\ufeff")
	}
	return s.last.tokens, err
}

func readOrCreate(path string, create func() ([]byte, error)) ([]byte, error) {
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if data, err = create(); err != nil {
		return nil, err
	}
	return data, replaceFile(path, data)
}

// replaceFile leaves the old contents or the new, whenever the process or the machine stops.
func replaceFile(path string, data []byte) error {
	draft, err := os.OpenFile(path+".new", os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
