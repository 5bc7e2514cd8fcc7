package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// McpTenant is one tenant: its name in EVA, its values and its limits. Any McpServer of its namespace may select it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=mcpt,categories=evamcp
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=ID,type=string,JSONPath=`.status.id`
// +kubebuilder:printcolumn:name=Display Name,type=string,JSONPath=`.status.displayName`
// +kubebuilder:printcolumn:name=Servers,type=string,JSONPath=`.status.serverNames`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="(has(self.spec.id) ? self.spec.id : self.metadata.name) == (has(oldSelf.spec.id) ? oldSelf.spec.id : oldSelf.metadata.name)",message="a tenant's id cannot change, because EVA keeps it; create another McpTenant",fieldPath=".spec.id"
type McpTenant struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the tenant that is wanted. The operator never writes it.
	// +optional
	// +kubebuilder:default={}
	Spec McpTenantSpec `json:"spec,omitzero"`
	// Status is what the operator last saw.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status McpTenantStatus `json:"status,omitzero"`
}

// McpTenantList is a list of McpTenants.
//
// +kubebuilder:object:root=true
type McpTenantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []McpTenant `json:"items"`
}

// McpTenantSpec is the tenant that is wanted.
type McpTenantSpec struct {
	// ID is what EVA sends in X-Eva-Tenant-Id. It is case-sensitive, and cannot change. The default is
	// metadata.name. Of two McpTenants of a server with one id, the older keeps it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9._:-]+$')",message="an id travels in HTTP headers, so it holds only Latin letters, digits and . _ : -; put other text in displayName"
	ID string `json:"id,omitempty"`
	// DisplayName is the name that EVA shows. The default is the id.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	DisplayName string `json:"displayName,omitempty"`
	// Suspended takes the tenant out of the catalog, and ends its sessions, calls, processes, jobs and
	// links. Its files stay until they expire.
	// +optional
	Suspended bool `json:"suspended,omitempty"`
	// Values are read by expressions as ${tenant.values.NAME}. A server's pods receive only the values
	// that its expressions name.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Values []Value `json:"values,omitempty"`
	// ValuesFrom makes a value of each key of a Secret or ConfigMap. A later entry wins over an earlier
	// one, and values wins over them all.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	ValuesFrom []ValuesSource `json:"valuesFrom,omitempty"`
	// Limits override the server's, one by one.
	// +optional
	Limits     Limits `json:"limits,omitzero"`
	ToolFilter `json:",inline"`
	// Servers holds settings for one server only. Its values and limits override those above one by one,
	// its allowTools replaces the list above, and its denyTools adds to it. A tenant's patterns match
	// prefixed names, and never the built-in tools.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Servers []ServerOverride `json:"servers,omitempty"`
}

// ServerOverride holds a tenant's settings for one server.
type ServerOverride struct {
	// Name is the name of the McpServer. Naming it does not make it select this tenant.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Values override the tenant's values of the same names.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Values []Value `json:"values,omitempty"`
	// Limits override the tenant's, one by one.
	// +optional
	Limits     Limits `json:"limits,omitzero"`
	ToolFilter `json:",inline"`
}

// McpTenantStatus is what the operator last saw of a tenant.
type McpTenantStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions follow kstatus. Ready is true when the tenant is as its spec asks on every server that
	// selects it, also if it is suspended or unused. Otherwise Stalled says what it needs.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ID is the effective id.
	// +optional
	ID string `json:"id,omitempty"`
	// DisplayName is the effective name.
	// +optional
	DisplayName string `json:"displayName,omitempty"`
	// Servers are the servers that select this tenant.
	// +optional
	// +listType=map
	// +listMapKey=name
	Servers []TenantServerStatus `json:"servers,omitempty"`
	// ServerNames is their names on one line, for kubectl get.
	// +optional
	ServerNames string `json:"serverNames,omitempty"`
}

// TenantServerStatus is how a tenant is doing on one server.
type TenantServerStatus struct {
	// Name is the name of the McpServer.
	Name string `json:"name"`
	// MissingValues are the values that the server's expressions need and the tenant lacks. Only the
	// tools that need them fail.
	// +optional
	// +listType=atomic
	MissingValues []string `json:"missingValues,omitempty"`
	// Message says what is wrong on this server, and what to do.
	// +optional
	Message string `json:"message,omitempty"`
}
