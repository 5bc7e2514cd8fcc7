package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// McpServerStatus is what the operator last saw of a server.
type McpServerStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions follow kstatus. Ready is true when the ready pods serve the current spec and each upstream
	// has answered. Otherwise Reconciling says that the operator is waiting, or Stalled that it needs you.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// URL is the Streamable HTTP address to give to EVA. For SSE, put /sse in place of /mcp.
	// +optional
	URL string `json:"url,omitempty"`
	// Tenants is the number of active tenants.
	// +optional
	Tenants int32 `json:"tenants"`
	// Tools is the number of declared tools and upstreams' tools in service, without the built-in ones.
	// +optional
	Tools int32 `json:"tools"`
	// Replicas is the number of pods.
	// +optional
	Replicas int32 `json:"replicas"`
	// ReadyReplicas is the number of pods that are ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
	// Selector is the label selector of the pods, for autoscalers.
	// +optional
	Selector string `json:"selector,omitempty"`
	// SnapshotHash names the snapshot that the pods are to serve.
	// +optional
	SnapshotHash string `json:"snapshotHash,omitempty"`
	// Keys is the state of the key ring, which seals sessions and links.
	// +optional
	Keys *KeysStatus `json:"keys,omitempty"`
	// Upstreams is the state of each upstream.
	// +optional
	// +listType=map
	// +listMapKey=name
	Upstreams []UpstreamStatus `json:"upstreams,omitempty"`
}

// KeysStatus is the state of a key ring.
type KeysStatus struct {
	// Created is when the key that now seals was made.
	Created metav1.Time `json:"created"`
	// Count is the number of keys that open sessions and links, the one that seals included.
	Count int32 `json:"count"`
	// Rotation is the value of the evamcp.dev/rotate-keys annotation whose rotation was last completed.
	// +optional
	Rotation string `json:"rotation,omitempty"`
	// Revocation is the value of the evamcp.dev/revoke-keys annotation that was last carried out.
	// +optional
	Revocation string `json:"revocation,omitempty"`
}

// UpstreamStatus is the state of one upstream.
type UpstreamStatus struct {
	// Name is the name of the upstream.
	Name string `json:"name"`
	// State is Pending, Ready once it has answered a handshake for some tenant, or Failed.
	State string `json:"state"`
	// Tools is the number of its tools in service.
	Tools int32 `json:"tools"`
	// Message says why it failed, with the end of its stderr. Secrets are masked.
	// +optional
	Message string `json:"message,omitempty"`
	// HiddenTools are its tools that are not served.
	// +optional
	// +listType=atomic
	HiddenTools []HiddenTool `json:"hiddenTools,omitempty"`
}

// HiddenTool is an upstream's tool that is not served.
type HiddenTool struct {
	// Name is the name of the tool.
	Name string `json:"name"`
	// Reason says why it is hidden, and how to serve it.
	Reason string `json:"reason"`
}
