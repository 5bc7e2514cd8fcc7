// Package local does the operator's part for a server that runs from files.
package local

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/types"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/seal"
)

// Store is one server's part of the data directory. Several processes may use it at once.
type Store struct {
	// Root is the whole data directory, which child processes must not read.
	Root string
	// Dir is the server's folder in it.
	Dir string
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
		return nil, err
	}
	keys, err := seal.DecodeKeys(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w, or delete it, which ends every session and link", s.keysFile(), err)
	}
	return keys, nil
}

func (s *Store) tokens() (string, error) {
	data, err := readOrCreate(s.TokenFile(), func() ([]byte, error) { return []byte(strings.ToLower(rand.Text()+rand.Text()) + "\n"), nil })
	return strings.TrimPrefix(string(data), "\ufeff"), err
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

const ledgerVersion = 1

// ledger stands in for the API server's memory of which objects exist.
type ledger struct {
	Version   int    `json:"version"`
	ServerUID string `json:"serverUid"`
	// Tenants is keyed by the McpTenant's name.
	Tenants map[string]identity `json:"tenants"`
}

type identity struct {
	ID  string `json:"id"`
	UID string `json:"uid"`
	// Created decides which of two tenants keeps an id.
	Created time.Time `json:"created"`
}

func (s *Store) ledger() (ledger, error) {
	data, err := os.ReadFile(s.ledgerFile())
	if errors.Is(err, fs.ErrNotExist) {
		return ledger{}, nil
	}
	if err != nil {
		return ledger{}, err
	}
	var stored ledger
	err = json.Unmarshal(data, &stored)
	switch {
	case stored.Version > ledgerVersion:
		return ledger{}, fmt.Errorf("%s has format version %d, and this release reads %d; upgrade evamcp", s.ledgerFile(), stored.Version, ledgerVersion)
	case err != nil || stored.Version != ledgerVersion:
		return ledger{}, fmt.Errorf("%s is damaged; restore it from a backup, or delete it, after which no tenant finds its files and jobs", s.ledgerFile())
	}
	return stored, nil
}

// loses reports whether a tenant of the ledger is not among these.
func (l ledger) loses(tenants []v1alpha1.McpTenant) bool {
	kept := 0
	for i := range tenants {
		if tenant := &tenants[i]; l.Tenants[tenant.Name].ID == tenant.EffectiveID() {
			kept++
		}
	}
	return kept < len(l.Tenants)
}

// enrol gives the server and each tenant its UID, and forgets the others, so that one which comes back is a new tenant.
func (s *Store) enrol(server *v1alpha1.McpServer, tenants []v1alpha1.McpTenant) error {
	before, err := s.ledger()
	if err != nil {
		return err
	}
	after := ledger{ledgerVersion, cmp.Or(before.ServerUID, uuid.NewString()), make(map[string]identity, len(tenants))}
	server.UID = types.UID(after.ServerUID)
	now, changed := time.Now().UTC(), before.ServerUID == "" || len(tenants) != len(before.Tenants)
	for i := range tenants {
		tenant := &tenants[i]
		known := before.Tenants[tenant.Name]
		if known.ID != tenant.EffectiveID() {
			known, changed = identity{tenant.EffectiveID(), uuid.NewString(), cmp.Or(tenant.CreationTimestamp.Time, now)}, true
		}
		after.Tenants[tenant.Name] = known
		tenant.UID, tenant.CreationTimestamp.Time = types.UID(known.UID), known.Created
	}
	if !changed {
		return nil
	}
	data, err := json.Marshal(after)
	if err != nil {
		return err
	}
	return replaceFile(s.ledgerFile(), data)
}
