// Package layout is what the operator and the runtime agree on: ports, paths and variables.
package layout

// Ports of a runtime pod. They are unusual because a container upstream shares the pod's network.
const (
	MCPPort   = 18080
	AdminPort = 18081
	PeerPort  = 18082
)

// Paths on the MCP port, after the server's prefix.
const (
	MCPPath       = "/mcp"
	SSEPath       = "/sse"
	APIPath       = "/api/v1/"
	UploadsPath   = APIPath + "uploads/"
	DownloadsPath = APIPath + "downloads/"
)

// Paths on the admin port.
const (
	HealthPath  = "/healthz"
	ReadyPath   = "/readyz"
	MetricsPath = "/metrics"
	StatusPath  = "/status" // a snapshot.Report
)

// Files of a runtime pod.
const (
	// SnapshotKey is the snapshot's key in its Secret, which is mounted at SnapshotDir.
	SnapshotKey = "snapshot.json.gz"
	SnapshotDir = "/var/run/evamcp/snapshot"
	// FilesDir is where the file store's volume is mounted.
	FilesDir = "/var/lib/evamcp/files"
	// WorkDir is an emptyDir for child processes' directories.
	WorkDir = "/var/lib/evamcp/work"
	// ImageProgram is the runtime in its own image. `runtime install` copies it
	// to InstalledProgram, in an emptyDir at InstallDir, for a user's image to run.
	ImageProgram     = "/runtime"
	InstallDir       = "/opt/evamcp"
	InstalledProgram = InstallDir + "/runtime"
)

// Variables of a runtime pod.
const (
	// EnvPodIP is the pod's own address.
	EnvPodIP = "EVAMCP_POD_IP"
	// EnvPeerService is the DNS name of a headless Service that lists every replica, ready or not.
	EnvPeerService = "EVAMCP_PEER_SERVICE"
	// EnvMemoryLimit is the container's memory limit in bytes, or the node's memory if it has none.
	EnvMemoryLimit = "EVAMCP_MEMORY_LIMIT"
	// EnvHiddenPaths lists, separated by colons, further mounts that child processes must not read.
	EnvHiddenPaths = "EVAMCP_HIDDEN_PATHS"
	// EnvHiddenVariables lists, separated by commas, variables that child processes must not inherit.
	EnvHiddenVariables = "EVAMCP_HIDDEN_VARIABLES"
)
