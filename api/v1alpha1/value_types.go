package v1alpha1

import "k8s.io/apimachinery/pkg/api/resource"

// Value is a named text that expressions can read.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.value) && has(self.valueFrom))",message="set value or valueFrom, not both"
type Value struct {
	// Name is the name under which expressions read the value.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]+$`
	Name string `json:"name"`
	// Value is the text itself. It holds no expressions.
	// +optional
	Value string `json:"value,omitempty"`
	// ValueFrom reads the text from a Secret or a ConfigMap, and follows its changes. While that is
	// missing, only the tools that need the value fail.
	// +optional
	ValueFrom *ValueSource `json:"valueFrom,omitempty"`
}

// ValueSource is where one value comes from.
//
// +kubebuilder:validation:XValidation:rule="has(self.secretKeyRef) != has(self.configMapKeyRef)",message="set exactly one of secretKeyRef and configMapKeyRef"
type ValueSource struct {
	// SecretKeyRef is a key of a Secret. Its text is masked in errors, logs, events and status.
	// The Secrets that the operator generates cannot be named.
	// +optional
	SecretKeyRef *KeyRef `json:"secretKeyRef,omitempty"`
	// ConfigMapKeyRef is a key of a ConfigMap.
	// +optional
	ConfigMapKeyRef *KeyRef `json:"configMapKeyRef,omitempty"`
}

// ValuesSource is a Secret or ConfigMap, each of whose keys is a value.
//
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) != has(self.configMapRef)",message="set exactly one of secretRef and configMapRef"
type ValuesSource struct {
	// SecretRef is a Secret. Its texts are masked in errors, logs, events and status.
	// +optional
	SecretRef *ObjectRef `json:"secretRef,omitempty"`
	// ConfigMapRef is a ConfigMap.
	// +optional
	ConfigMapRef *ObjectRef `json:"configMapRef,omitempty"`
}

// ObjectRef names a Secret or ConfigMap.
type ObjectRef struct {
	// Name is the name of the object, in this namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Optional is true if the object's absence is not a problem in itself.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// KeyRef names a key of a Secret or ConfigMap.
type KeyRef struct {
	// Name is the name of the object, in this namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Key is the key within the object.
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`
	// Optional is true if the absence of the object or the key is not a problem in itself.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// Limits bound one tenant. A refusal names the limit and says when to try again.
type Limits struct {
	// CallsPerSecond is the rate of a tenant's calls in each pod. By default there is no limit.
	// +optional
	// +kubebuilder:validation:Minimum=1
	CallsPerSecond int32 `json:"callsPerSecond,omitempty"`
	// ConcurrentCalls is the number of a tenant's calls in flight in each pod. By default there is no limit.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ConcurrentCalls int32 `json:"concurrentCalls,omitempty"`
	// ConcurrentJobs is the number of a tenant's running jobs; further ones are queued. By default there is no limit.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ConcurrentJobs int32 `json:"concurrentJobs,omitempty"`
	// Storage is the total size of a tenant's stored files. With a volume and several tenants, the
	// default is half of the volume; otherwise there is no limit.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self > 0 : self.matches('^(0*[1-9][0-9]{0,17}([.][0-9]+)?|0?[.]0*[1-9][0-9]*)([KMGTP]i|[kMGTP])?$')",message="must be a size above zero, such as 500Mi or 5Gi"
	Storage *resource.Quantity `json:"storage,omitempty"`
}

// ToolFilter chooses tools by patterns, in which * stands for any run of characters.
type ToolFilter struct {
	// AllowTools are patterns for the only tools that may be listed and called; * stands for any run of
	// characters. Omit it to allow all: an empty list is refused.
	// +optional
	// +listType=set
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list is not read as all tools: remove allowTools to allow all, or use denyTools: ['*'] to allow none"
	// +kubebuilder:validation:items:MinLength=1
	AllowTools []string `json:"allowTools,omitzero"`
	// DenyTools are patterns for tools that may be neither listed nor called. They win over allowTools.
	// +optional
	// +listType=set
	// +kubebuilder:validation:items:MinLength=1
	DenyTools []string `json:"denyTools,omitempty"`
}
