package wire

import "slices"

// Revision is a revision of MCP. Revisions compare in order of age.
type Revision string

// The revisions that the runtime speaks.
const (
	Revision20241105 Revision = "2024-11-05"
	Revision20250326 Revision = "2025-03-26"
	Revision20250618 Revision = "2025-06-18"
	Revision20251125 Revision = "2025-11-25"
	Revision20260728 Revision = "2026-07-28"
)

// Revisions lists them, newest first.
var Revisions = []Revision{Revision20260728, Revision20251125, Revision20250618, Revision20250326, Revision20241105}

// Known reports whether the runtime speaks r.
func (r Revision) Known() bool { return slices.Contains(Revisions, r) }

// Stateless reports whether r has no handshake and no session.
func (r Revision) Stateless() bool { return r >= Revision20260728 }

// Keys of _meta in the stateless revisions.
const (
	MetaRevision       = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities   = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo     = "io.modelcontextprotocol/clientInfo"
	MetaServerInfo     = "io.modelcontextprotocol/serverInfo"
	MetaLogLevel       = "io.modelcontextprotocol/logLevel"
	MetaSubscriptionID = "io.modelcontextprotocol/subscriptionId"
)

// Headers of MCP and of EVA, in canonical form.
const (
	HeaderSession  = "Mcp-Session-Id"
	HeaderRevision = "Mcp-Protocol-Version"
	HeaderMethod   = "Mcp-Method"
	HeaderName     = "Mcp-Name"
	HeaderTenant   = "X-Eva-Tenant-Id"
	HeaderTenants  = "X-Eva-Tenant-Ids"
	HeaderLinkBase = "X-Public-Base-Url"
)

// EVA names the tenants of a stdio server in these variables.
const (
	EnvTenant  = "EVA_TENANT_ID"
	EnvTenants = "EVA_TENANT_IDS"
)

// CatalogTool is the tool through which EVA reads the tenants (rule T4).
const CatalogTool = "list_eva_tenants"
