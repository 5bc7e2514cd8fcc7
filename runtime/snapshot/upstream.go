package snapshot

import (
	"time"
)

// Upstream is another MCP server. Exactly one of Stdio, Remote and Container is set.
type Upstream struct {
	Name      string     `json:"name"`
	Stdio     *Stdio     `json:"stdio,omitempty"`
	Remote    *Endpoint  `json:"remote,omitempty"`
	Container *Container `json:"container,omitempty"`
	// SharedByTenant is sharing: Tenant. Otherwise each chat has its own process or session.
	SharedByTenant bool                    `json:"sharedByTenant,omitempty"`
	Timeout        time.Duration           `json:"timeout"`
	IdleTimeout    time.Duration           `json:"idleTimeout"`
	MaxProcesses   int                     `json:"maxProcesses"`
	ToolPrefix     string                  `json:"toolPrefix,omitempty"`
	Tools          ToolFilter              `json:"tools,omitzero"`
	Descriptions   map[string]string       `json:"descriptions,omitempty"`
	Arguments      map[string]JSONTemplate `json:"arguments,omitempty"`
	BusinessFields []string                `json:"businessFields,omitempty"`
	FileInputs     []string                `json:"fileInputs,omitempty"`
	FileOutputs    bool                    `json:"fileOutputs,omitempty"`
}

// Stdio is a server that runs as a child process.
type Stdio struct {
	Command []Template `json:"command"`
	Env     []EnvVar   `json:"env,omitempty"`
}

// Container is a server that listens on a port of the runtime's own pod.
type Container struct {
	Port               int                 `json:"port"`
	Path               string              `json:"path"`
	Headers            map[string]Template `json:"headers,omitempty"`
	TrustNetworkPolicy bool                `json:"trustNetworkPolicy,omitempty"`
}
