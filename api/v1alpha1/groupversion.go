// Package v1alpha1 holds the resources of the evamcp.dev API group.
//
// A field's comment is its contract: it becomes the text of `kubectl explain` and of docs/reference.md.
// A comment that says "as in a Pod" or "as in a NetworkPolicy" marks a type of Kubernetes' own,
// whose inner descriptions are left out to keep the CRDs small enough for `kubectl apply`.
//
// +kubebuilder:object:generate=true
// +groupName=evamcp.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "evamcp.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&McpServer{}, &McpServerList{},
		&McpTenant{}, &McpTenantList{},
		&McpJob{}, &McpJobList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
