apiVersion: v2
name: evamcp-operator
description: Runs MCP servers for many tenants, from McpServer and McpTenant resources.
type: application
version: 0.1.0
appVersion: 0.1.0
# Runtime pods use the preStop sleep action, which is on by default from this release.
kubeVersion: ">=1.30.0-0"
keywords: [mcp, operator, multi-tenancy]
