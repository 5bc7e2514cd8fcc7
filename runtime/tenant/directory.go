package tenant

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"evamcp.dev/operator/runtime/snapshot"
)

// Directory is the active tenants of one snapshot.
type Directory struct {
	defaultID string
	ordered   []*Tenant
	byID      map[string]*Tenant
	byUID     map[string]*Tenant
}

// HasTenants reports whether the server has spec.tenants. If not, the directory holds one nameless tenant.
func (d *Directory) HasTenants() bool { return d.defaultID != "" }

// All returns the tenants, the default first and then by id. Do not modify it.
func (d *Directory) All() []*Tenant { return d.ordered }

// DefaultID is spec.tenants.default, whether or not that tenant is active.
func (d *Directory) DefaultID() string { return d.defaultID }

// ByID returns an active tenant, or nil.
func (d *Directory) ByID(id string) *Tenant { return d.byID[id] }

// ByUID returns an active tenant, or nil.
func (d *Directory) ByUID(uid string) *Tenant { return d.byUID[uid] }

// Registry holds the current Directory. The zero value has no tenants until Update.
type Registry struct{ current atomic.Pointer[Directory] }

// Current returns the directory of the newest snapshot.
func (r *Registry) Current() *Directory {
	if d := r.current.Load(); d != nil {
		return d
	}
	return new(Directory)
}

// Update moves to a snapshot, and ends the Life of every tenant that it lacks. Calls must not overlap.
func (r *Registry) Update(s *snapshot.Snapshot) *Directory {
	listed := s.Tenants
	if s.Server.DefaultTenant == "" {
		listed = []snapshot.Tenant{{UID: SoleUID}}
	}
	old, next := r.Current(), &Directory{
		defaultID: s.Server.DefaultTenant,
		ordered:   make([]*Tenant, 0, len(listed)),
		byID:      make(map[string]*Tenant, len(listed)),
		byUID:     make(map[string]*Tenant, len(listed)),
	}
	for _, settings := range listed {
		settings.Limits = settings.Limits.Or(s.Server.Limits)
		t := successor(old.byID[settings.ID], settings, &s.Server)
		next.ordered, next.byID[t.ID], next.byUID[t.UID] = append(next.ordered, t), t, t
	}
	sortWithFirst(next.ordered, next.byID[next.defaultID])
	r.current.Store(next)
	for _, t := range old.ordered {
		if heir := next.byID[t.ID]; heir == nil || heir.life != t.life {
			t.life.revoke(&RevokedError{ID: t.ID})
		}
	}
	return next
}

func successor(old *Tenant, settings snapshot.Tenant, server *snapshot.Server) *Tenant {
	switch {
	case old == nil || old.UID != settings.UID:
		return newTenant(settings, server, nil)
	case old.Name == settings.Name && old.Limits == settings.Limits && old.Server == server.Name &&
		maps.Equal(old.Values, settings.Values) && maps.Equal(old.ServerValues, server.Values) &&
		slices.Equal(old.Tools.Allow, settings.Tools.Allow) && slices.Equal(old.Tools.Deny, settings.Tools.Deny):
		return old
	}
	return newTenant(settings, server, old.life)
}

func sortWithFirst(tenants []*Tenant, first *Tenant) {
	slices.SortFunc(tenants, func(a, b *Tenant) int {
		switch first {
		case a:
			return -1
		case b:
			return 1
		}
		return strings.Compare(a.ID, b.ID)
	})
}
