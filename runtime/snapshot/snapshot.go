// Package snapshot is the runtime's whole input: one server's program, tenants, values and keys.
package snapshot

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"

	"evamcp.dev/operator/runtime/seal"
)

// Snapshot is everything that a runtime needs to serve one McpServer.
type Snapshot struct {
	Server  Server  `json:"server"`
	Program Program `json:"program"`
	// Tenants are the active tenants, sorted by id. A suspended tenant is absent.
	Tenants []Tenant  `json:"tenants,omitempty"`
	Keys    seal.Keys `json:"keys"`
}

// Server holds the settings that follow the spec even while its tools are invalid.
type Server struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	UID       string `json:"uid,omitempty"`
	// DefaultTenant is empty on a server without tenants.
	DefaultTenant  string   `json:"defaultTenant,omitempty"`
	Auth           Auth     `json:"auth"`
	AllowedOrigins []string `json:"allowedOrigins,omitempty"`
	// Origin is the scheme, host and port of links when the caller names none (rule S13).
	Origin string `json:"origin"`
	// Path is the prefix of every route: empty, or with a leading slash and no trailing one.
	Path   string `json:"path,omitempty"`
	Values Values `json:"values,omitempty"`
	// Limits apply to each tenant that does not override them.
	Limits Limits `json:"limits,omitzero"`
	// Storage holds what the file store reads from Secrets and ConfigMaps.
	Storage StorageAccess `json:"storage,omitzero"`
}

// Auth says who may call. The zero value admits nobody.
type Auth struct {
	Disabled bool `json:"disabled,omitempty"`
	// Header carries the token: Authorization (the default) after "Bearer ", any other bare.
	Header string `json:"header,omitempty"`
	// TokenDigests are the TokenDigest of each valid token.
	TokenDigests []string `json:"tokenDigests,omitempty"`
}

// TokenDigest is how a token is kept in a snapshot.
func TokenDigest(token string) string {
	digest := sha256.Sum256([]byte(token))
	return hex.EncodeToString(digest[:])
}

// Program is the checked form of a spec's tools and upstreams. It holds no value of any tenant.
type Program struct {
	Instructions string     `json:"instructions,omitempty"`
	Backends     []Backend  `json:"backends,omitempty"`
	Tools        []Tool     `json:"tools,omitempty"`
	Upstreams    []Upstream `json:"upstreams,omitempty"`
	// Files is nil when nothing uses files.
	Files           *Files `json:"files,omitempty"`
	SandboxDisabled bool   `json:"sandboxDisabled,omitempty"`
	// TenantValues and ServerValues are the values that the expressions name, sorted by name.
	TenantValues []ValueUse `json:"tenantValues,omitempty"`
	ServerValues []ValueUse `json:"serverValues,omitempty"`
	// RunValues are the tenant values that a command line names, which may not come from Secrets.
	RunValues []string `json:"runValues,omitempty"`
}

// ValueUse is a value that a program names.
type ValueUse struct {
	Name string `json:"name"`
	// Optional is true if every expression copes with its absence.
	Optional bool `json:"optional,omitempty"`
}

// Tenant is one active tenant.
type Tenant struct {
	ID string `json:"id"`
	// UID owns the tenant's files, jobs and sessions, so a new tenant with the same id inherits none.
	UID    string     `json:"uid"`
	Name   string     `json:"name"`
	Values Values     `json:"values,omitempty"`
	Limits Limits     `json:"limits,omitzero"`
	Tools  ToolFilter `json:"tools,omitzero"`
}

// Limits bound one tenant. Zero is no limit, or on a tenant, the server's limit.
type Limits struct {
	CallsPerSecond  int   `json:"callsPerSecond,omitempty"`
	ConcurrentCalls int   `json:"concurrentCalls,omitempty"`
	ConcurrentJobs  int   `json:"concurrentJobs,omitempty"`
	StorageBytes    int64 `json:"storageBytes,omitempty"`
}

// Or fills the limits that are not set from fallback.
func (l Limits) Or(fallback Limits) Limits {
	return Limits{
		CallsPerSecond:  cmp.Or(l.CallsPerSecond, fallback.CallsPerSecond),
		ConcurrentCalls: cmp.Or(l.ConcurrentCalls, fallback.ConcurrentCalls),
		ConcurrentJobs:  cmp.Or(l.ConcurrentJobs, fallback.ConcurrentJobs),
		StorageBytes:    cmp.Or(l.StorageBytes, fallback.StorageBytes),
	}
}
