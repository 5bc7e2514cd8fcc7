package v1alpha1

import networkingv1 "k8s.io/api/networking/v1"

// Address is a public host and a path on it.
type Address struct {
	// Host is the public DNS name, in lower case, with no scheme or port.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="!format.dns1123Subdomain().validate(self).hasValue() && !isIP(self)",message="must be a DNS name in lower case with no scheme, port or path, such as mcp.example.com; write a name in another alphabet in its xn-- form"
	Host string `json:"host"`
	// Path is the prefix of every route: with /erp, MCP is at /erp/mcp and /erp/sse. Servers may share a
	// host under different paths. Of two that claim the same one, the one that is serving it keeps it.
	// +optional
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:XValidation:rule="self.matches('^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*/?$')",message="must start with a slash and hold only Latin letters, digits and . _ ~ -, such as /erp"
	Path string `json:"path,omitempty"`
}

// Ingress publishes a server through an Ingress.
type Ingress struct {
	Address `json:",inline"`
	// ClassName names the IngressClass. The default is the cluster's.
	// +optional
	ClassName string `json:"className,omitempty"`
	// TLSSecretName names the Secret with the host's certificate. With it, links start with https.
	// +optional
	TLSSecretName string `json:"tlsSecretName,omitempty"`
	// Annotations are put on the Ingress. They win over the operator's own, which turn off
	// buffering and the body size limit in ingress-nginx.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// HTTPRoute publishes a server through the Gateway API.
type HTTPRoute struct {
	Address `json:",inline"`
	// ParentRefs are the Gateways to attach to. Links start with https if one of them has an HTTPS
	// listener for the host.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	ParentRefs []ParentRef `json:"parentRefs"`
}

// ParentRef names a Gateway.
type ParentRef struct {
	// Name is the name of the Gateway.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Namespace is the Gateway's namespace. The default is the server's.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`
	// SectionName picks one listener by name. The default is all of them.
	// +optional
	SectionName string `json:"sectionName,omitempty"`
	// Port picks the listeners on one port.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`
}

// NetworkPolicy limits who may reach a server's pods.
type NetworkPolicy struct {
	// From lists who may reach the MCP port, as in a NetworkPolicy. The operator and the server's own
	// pods always may; with an empty list, nobody else does.
	// +optional
	// +listType=atomic
	From []networkingv1.NetworkPolicyPeer `json:"from,omitempty"`
}
