// Package tenant knows the active tenants, binds connections to them, and applies their limits.
package tenant

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"evamcp.dev/operator/runtime/snapshot"
)

// SoleUID is the UID of the nameless tenant that all callers of a server without tenants share.
const SoleUID = "server"

// Tenant is an active tenant. It never changes: a new one replaces it when its own settings
// or the server's values do, so the pointer can key a cache of what depends on them.
type Tenant struct {
	snapshot.Tenant // with the server's limits filled in
	// Server and ServerValues are what ${server…} gives.
	Server       string
	ServerValues snapshot.Values

	life   *life
	masker func() *strings.Replacer
}

// life is the part of a tenant that lasts from its arrival to its suspension or deletion.
type life struct {
	context.Context
	revoke context.CancelCauseFunc
	usage  usage
}

func newTenant(settings snapshot.Tenant, server *snapshot.Server, inherited *life) *Tenant {
	t := &Tenant{Tenant: settings, Server: server.Name, ServerValues: server.Values, life: inherited}
	if t.life == nil {
		t.life = new(life)
		t.life.Context, t.life.revoke = context.WithCancelCause(context.Background())
	}
	t.masker = sync.OnceValue(func() *strings.Replacer { return snapshot.NewMasker(t.Secrets()...) })
	return t
}

// RevokedError is the cause with which work ends when its tenant is suspended or deleted (rule S9).
type RevokedError struct{ ID string }

func (e *RevokedError) Error() string {
	return fmt.Sprintf("tenant %q was suspended or deleted; ask the administrator", e.ID)
}

// Life ends, with a RevokedError as its cause, when the tenant is suspended or deleted.
func (t *Tenant) Life() context.Context { return t.life.Context }

// Within returns a context that also ends with the tenant's Life. Call cancel when the work is over.
func (t *Tenant) Within(parent context.Context) (ctx context.Context, cancel context.CancelCauseFunc) {
	ctx, end := context.WithCancelCause(parent)
	stop := context.AfterFunc(t.life.Context, func() { end(context.Cause(t.life.Context)) })
	return ctx, func(cause error) { stop(); end(cause) }
}

// Secrets returns the tenant's and the server's values that came from Secrets.
func (t *Tenant) Secrets() []string { return append(t.Values.Secrets(), t.ServerValues.Secrets()...) }

// Mask hides the Secrets in text.
func (t *Tenant) Mask(text string) string { return t.masker().Replace(text) }

// Detached returns a tenant that belongs to no Registry, for a job's worker. Its Life never ends.
func Detached(settings snapshot.Tenant, server string, serverValues snapshot.Values) *Tenant {
	return newTenant(settings, &snapshot.Server{Name: server, Values: serverValues}, nil)
}
