package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// McpServer is one MCP server: its tools, its tenants and the address at which EVA reaches it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=mcps,categories=evamcp
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.status.url`
// +kubebuilder:printcolumn:name=Tenants,type=integer,JSONPath=`.status.tenants`
// +kubebuilder:printcolumn:name=Tools,type=integer,JSONPath=`.status.tools`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,55}[a-z0-9])?$')",message="metadata.name also names a Service: use at most 57 lower-case letters, digits and hyphens, and start with a letter"
type McpServer struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the server that is wanted. The operator never writes it.
	Spec McpServerSpec `json:"spec"`
	// Status is what the operator last saw.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status McpServerStatus `json:"status,omitzero"`
}

// McpServerList is a list of McpServers.
//
// +kubebuilder:object:root=true
type McpServerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []McpServer `json:"items"`
}

// McpServerSpec is the server that is wanted.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.ingress) && has(self.httpRoute))",message="set ingress or httpRoute, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.upstreams) || !self.upstreams.exists(u, has(u.container)) || !(self.upstreams.exists(u, has(u.stdio)) || has(self.tools) && self.tools.exists(t, has(t.command)))",message="a container upstream cannot share a McpServer with stdio upstreams or command tools, whose processes could reach its port as any tenant; move it to a McpServer of its own"
type McpServerSpec struct {
	// Instructions tell the model what the server is for. They are sent in the handshake.
	// +optional
	Instructions string `json:"instructions,omitempty"`
	// Replicas is the number of pods. An autoscaler targets the McpServer, not its Deployment.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`
	// Tenants chooses the McpTenants that this server serves. Without it the server has no tenants
	// and no list_eva_tenants tool, and ignores the tenant headers.
	// +optional
	Tenants *Tenants `json:"tenants,omitempty"`
	// Auth says who may call. By default a request needs the server's token.
	// +optional
	// +kubebuilder:default={}
	Auth Auth `json:"auth,omitzero"`

	// Ingress publishes the server through an Ingress.
	// +optional
	Ingress *Ingress `json:"ingress,omitempty"`
	// HTTPRoute publishes the server through the Gateway API, in place of ingress.
	// +optional
	HTTPRoute *HTTPRoute `json:"httpRoute,omitempty"`
	// PublicBaseURL is the scheme, host and port of file links, for when TLS ends further out or the
	// public name differs. The server's path follows it. The default comes from ingress or httpRoute,
	// or else is the Service's address. A request's X-Public-Base-Url header wins over all of these.
	// +optional
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/?#@ ]+/?$') && isURL(self)",message="must be a scheme and a host, such as https://mcp.example.com; a path goes in ingress.path or httpRoute.path"
	PublicBaseURL string `json:"publicBaseUrl,omitempty"`
	// AllowedOrigins are the browser origins that may call. A request with any other Origin header
	// gets 403; one without the header is not affected.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=300
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^[a-z][-+.a-z0-9]*://[^/?#@* ]+$')",message="must be an origin as a browser sends it, such as https://app.example.com, with no path, trailing slash or wildcard"
	AllowedOrigins []string `json:"allowedOrigins,omitempty"`
	// NetworkPolicy limits who may reach the pods. Without it, any pod may reach the MCP port.
	// +optional
	NetworkPolicy *NetworkPolicy `json:"networkPolicy,omitempty"`

	// Values are read by expressions as ${server.values.NAME}. They are never a fallback for a tenant's value.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Values []Value `json:"values,omitempty"`
	// Limits apply to each tenant that does not set its own.
	// +optional
	Limits Limits `json:"limits,omitzero"`
	// Files configures the file store. Any tool that uses files turns it on, with these defaults.
	// +optional
	Files *Files `json:"files,omitempty"`

	// HTTPBackends are the REST APIs that http tools call.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	HTTPBackends []HTTPBackend `json:"httpBackends,omitempty"`
	// Tools are the tools that this resource declares. Changing them restarts no pod, except that the
	// first one to use files needs the volume mounted.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=5000
	Tools []Tool `json:"tools,omitempty"`
	// Upstreams are existing MCP servers, served at this server's address. Of two tools with one
	// name, a declared tool wins, then the earlier upstream; the loser is reported in status.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(a, !has(a.container) || self.exists_one(b, has(b.container) && b.container.port == a.container.port))",message="container upstreams share the pod's network, so each needs a port of its own"
	Upstreams []Upstream `json:"upstreams,omitempty"`

	// Image is the image in which stdio upstreams, command tools and jobs run. An init container copies
	// the runtime into it. The default is the runtime's own image, which holds no other program.
	// +optional
	Image string `json:"image,omitempty"`
	// Sandbox says how child processes are kept apart.
	// +optional
	// +kubebuilder:default={}
	Sandbox Sandbox `json:"sandbox,omitzero"`
	// Pod adjusts the server's pods. Changing it starts a rollout.
	// +optional
	Pod Pod `json:"pod,omitzero"`
}

// Tenants chooses McpTenants.
type Tenants struct {
	// Default is the id of the tenant that the catalog marks as the default. While no active tenant has
	// this id, list_eva_tenants fails and the server is not Ready. No call ever falls back to it.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._:-]+$`
	Default string `json:"default"`
	// Selector picks McpTenants of this namespace by label. Without it, all of them belong.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// AuthMode says whether a request needs a token.
// +kubebuilder:validation:Enum=Token;None
type AuthMode string

// The modes of authentication.
const (
	AuthToken AuthMode = "Token"
	AuthNone  AuthMode = "None"
)

// Auth says who may call.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.mode) && self.mode == 'None' && has(self.tokenSecretRef))",message="mode None checks no token: remove tokenSecretRef, or set mode to Token"
type Auth struct {
	// Mode is Token, under which a request without a valid token gets 401, or None, under which
	// anyone who can reach the server may act as any tenant.
	// +optional
	// +kubebuilder:default=Token
	Mode AuthMode `json:"mode,omitempty"`
	// TokenSecretRef names a Secret that holds the valid tokens, one to a line. While it is missing,
	// everyone is refused. Without it, the operator generates the Secret NAME-token.
	// +optional
	TokenSecretRef *TokenSecretRef `json:"tokenSecretRef,omitempty"`
	// Header carries the token: Authorization after "Bearer ", and any other header bare.
	// +optional
	// +kubebuilder:default=Authorization
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-]+$`
	Header string `json:"header,omitempty"`
}

// TokenSecretRef names the key of a Secret that holds tokens.
type TokenSecretRef struct {
	// Name is the name of a Secret in this namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Key is the key within the Secret.
	// +optional
	// +kubebuilder:default=token
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key,omitempty"`
}

// SandboxMode says whether child processes must run under Landlock.
// +kubebuilder:validation:Enum=Required;Disabled
type SandboxMode string

// The modes of the sandbox.
const (
	SandboxRequired SandboxMode = "Required"
	SandboxDisabled SandboxMode = "Disabled"
)

// Sandbox says how child processes are kept apart.
type Sandbox struct {
	// Mode is Required, under which no child process starts on a kernel without Landlock, or
	// Disabled, under which one tenant's process can read every tenant's values and files.
	// +optional
	// +kubebuilder:default=Required
	Mode SandboxMode `json:"mode,omitempty"`
}
