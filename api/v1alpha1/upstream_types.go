package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Sharing says which chats share an upstream's process or session.
// +kubebuilder:validation:Enum=Chat;Tenant
type Sharing string

// The kinds of sharing.
const (
	SharingChat   Sharing = "Chat"
	SharingTenant Sharing = "Tenant"
)

// Upstream is an existing MCP server.
//
// +kubebuilder:validation:XValidation:rule="(has(self.stdio) ? 1 : 0) + (has(self.remote) ? 1 : 0) + (has(self.container) ? 1 : 0) == 1",message="set exactly one of stdio, remote and container"
// +kubebuilder:validation:XValidation:rule="!has(self.files) || has(self.stdio)",message="files hands local paths to a process, so it needs a stdio upstream"
// +kubebuilder:validation:XValidation:rule="!(has(self.files) && has(self.files.outputs) && self.files.outputs && self.sharing == 'Tenant')",message="files.outputs needs sharing: Chat, or one chat could be handed another's files"
type Upstream struct {
	// Name names the upstream in status, logs and metrics.
	// +kubebuilder:validation:MaxLength=54
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Stdio is a server that runs as a sandboxed child process, in spec.image.
	// +optional
	Stdio *Stdio `json:"stdio,omitempty"`
	// Remote is a server reached by Streamable HTTP or SSE. It gets the X-Eva-* headers, never the caller's token.
	// +optional
	Remote *Remote `json:"remote,omitempty"`
	// Container is a server that listens on HTTP beside the runtime, in the same pod. A NetworkPolicy
	// closes its port. One that keeps its own jobs in the pod needs replicas: 1.
	// +optional
	Container *Container `json:"container,omitempty"`
	// Sharing is Chat, for a process or session for each chat, started at its first call, or Tenant, for
	// one among all chats that have the same primary tenant and allowed list.
	// +optional
	// +kubebuilder:default=Chat
	Sharing Sharing `json:"sharing,omitempty"`
	// Timeout is how long a call may go with no reply and no progress.
	// +optional
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a time above zero in ms, s, m or h, such as 90s or 1h30m"
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// IdleTimeout is how long an unused process or session is kept.
	// +optional
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a time above zero in ms, s, m or h, such as 90s or 1h30m"
	IdleTimeout *metav1.Duration `json:"idleTimeout,omitempty"`
	// MaxProcesses bounds the processes in each pod. At the limit, the longest idle one makes room.
	// +optional
	// +kubebuilder:default=64
	// +kubebuilder:validation:Minimum=1
	MaxProcesses int32 `json:"maxProcesses,omitempty"`
	// ToolPrefix is put before the name of each of the upstream's tools. This upstream's allowTools,
	// denyTools and descriptions use the names without it.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]*$`
	ToolPrefix string `json:"toolPrefix,omitempty"`
	ToolFilter `json:",inline"`
	// Descriptions replace the upstream's own, by tool name.
	// +optional
	Descriptions map[string]string `json:"descriptions,omitempty"`
	// Arguments are removed from the schemas that have them, and filled in on each call of those tools.
	// The model can neither see nor override them. Their strings may hold ${...} expressions.
	// +optional
	Arguments map[string]apiextensionsv1.JSON `json:"arguments,omitempty"`
	// BusinessFields are arguments that only look like a tenant, a credential or a file. A tool with such
	// an argument is hidden until it is listed here or bound in arguments.
	// +optional
	// +listType=set
	BusinessFields []string `json:"businessFields,omitempty"`
	// Files is for a stdio server that takes and leaves local files.
	// +optional
	Files *UpstreamFiles `json:"files,omitempty"`
}

// Stdio is a server that runs as a child process.
type Stdio struct {
	// Command is the program and its arguments; no shell is involved.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	Command []string `json:"command"`
	// Env is added to the image's own environment, EVA_TENANT_ID and EVA_TENANT_IDS.
	// +optional
	// +listType=map
	// +listMapKey=name
	Env []EnvVar `json:"env,omitempty"`
}

// Remote is a server reached over HTTP.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.basicAuth) && has(self.oauth2))",message="set basicAuth or oauth2, not both"
type Remote struct {
	// URL is the server's MCP address. It may name tenant and server values.
	// +kubebuilder:validation:MinLength=1
	URL         string `json:"url"`
	Credentials `json:",inline"`
}

// Container is a server that runs beside the runtime.
type Container struct {
	// Image is the server's image.
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`
	// Port is the port on which the server listens.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +kubebuilder:validation:XValidation:rule="self < 18080 || self > 18082",message="ports 18080 to 18082 are the runtime's own; choose another"
	Port int32 `json:"port"`
	// Path is the path of the server's MCP address.
	// +optional
	// +kubebuilder:default="/mcp"
	// +kubebuilder:validation:Pattern=`^/`
	Path string `json:"path,omitempty"`
	// TrustNetworkPolicy says that the cluster enforces NetworkPolicies. The server trusts the tenant
	// headers, so until this is true it is not served if its port answers on the pod's address and not
	// just on 127.0.0.1.
	// +optional
	TrustNetworkPolicy bool `json:"trustNetworkPolicy,omitempty"`
	// Headers are sent with each request. They may name tenant and server values.
	// +optional
	Headers map[string]string `json:"headers,omitempty"`
	// Command replaces the image's entry point, as in a Pod.
	// +optional
	// +listType=atomic
	Command []string `json:"command,omitempty"`
	// Args replace the image's arguments, as in a Pod.
	// +optional
	// +listType=atomic
	Args []string `json:"args,omitempty"`
	// Env sets variables, as in a Pod.
	// +optional
	// +listType=map
	// +listMapKey=name
	Env []corev1.EnvVar `json:"env,omitempty"`
	// EnvFrom sets variables from Secrets and ConfigMaps, as in a Pod.
	// +optional
	// +listType=atomic
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`
	// Resources are the container's requests and limits, as in a Pod.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
}

// UpstreamFiles is for a server that takes and leaves local files.
type UpstreamFiles struct {
	// Inputs are the arguments that take a fileId. The process gets the path of a copy.
	// +optional
	// +listType=set
	Inputs []string `json:"inputs,omitempty"`
	// Outputs turns new files in the process's working directory into downloads. It needs sharing: Chat.
	// +optional
	Outputs bool `json:"outputs,omitempty"`
}
