package local

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/types"

	"evamcp.dev/operator/api/v1alpha1"
)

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
	if err != nil || s.unsaved {
		before = s.last.ledger
	}
	after := ledger{ledgerVersion, cmp.Or(before.ServerUID, uuid.NewString()), make(map[string]identity, len(tenants))}
	server.UID = types.UID(after.ServerUID)
	now, changed := time.Now().UTC(), s.unsaved || before.ServerUID == "" || len(tenants) != len(before.Tenants)
	for i := range tenants {
		tenant := &tenants[i]
		known := before.Tenants[tenant.Name]
		if known.ID != tenant.EffectiveID() {
			known, changed = identity{tenant.EffectiveID(), uuid.NewString(), cmp.Or(tenant.CreationTimestamp.Time, now)}, true
		}
		after.Tenants[tenant.Name] = known
		tenant.UID, tenant.CreationTimestamp.Time = types.UID(known.UID), known.Created
	}
	if s.last.ledger = after; changed && err == nil {
		data, _ := json.Marshal(after) // texts and times always encode
		err = replaceFile(s.ledgerFile(), data)
	}
	s.unsaved = err != nil && changed
	return err
}
