// Package controller keeps a cluster as its McpServers and McpTenants ask.
//
// Three controllers share what they know through a registry. The server controller publishes each
// server's snapshot and applies its objects. The replica controller gets the snapshot into each pod, and
// the tenant controller writes each tenant's status, so that neither a slow pod nor ten thousand status
// writes can delay a revocation.
package controller

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
)

// +kubebuilder:rbac:groups=evamcp.dev,resources=mcpservers;mcptenants,verbs=get;list;watch
// +kubebuilder:rbac:groups=evamcp.dev,resources=mcpservers/status;mcptenants/status;mcpservers/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=services;serviceaccounts,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;patch;delete
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses;networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=httproutes,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gateways,verbs=get
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Options configure the operator.
type Options struct {
	render.Settings
	// Namespaces are those to watch. With none, all are.
	Namespaces []string
	// Manager holds the addresses and leader election. Its scheme, cache and client are set here.
	Manager manager.Options
}

// NewManager returns the whole operator, ready to start.
func NewManager(ctx context.Context, config *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), gatewayv1.Install(scheme)); err != nil {
		return nil, err
	}
	options.Manager.Scheme = scheme
	options.Manager.Cache = cacheOptions(options.Namespaces)
	options.Manager.Client = client.Options{
		FieldOwner: render.Manager,
		Cache:      &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}}},
	}
	mgr, err := manager.New(config, options.Manager)
	if err != nil {
		return nil, fmt.Errorf("connect to the cluster, which must have the evamcp.dev CRDs: %w", err)
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return nil, err
	}
	return mgr, setup(ctx, mgr, options.Settings)
}

func setup(ctx context.Context, mgr manager.Manager, settings render.Settings) error {
	known := newRegistry()
	servers := newServerReconciler(mgr, known, settings)
	return errors.Join(
		servers.setup(ctx, mgr),
		setupReplicas(mgr, known),
		setupTenants(mgr, known),
		setupJobs(ctx, mgr, known, settings),
	)
}

// cacheOptions keeps the users' resources, the objects that we made, and the names of Secrets and ConfigMaps.
func cacheOptions(namespaces []string) cache.Options {
	options := cache.Options{
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{render.ManagedByLabel: render.Manager}),
		DefaultTransform:     slim,
		ByObject: map[client.Object]cache.ByObject{
			&v1alpha1.McpServer{}: {Label: labels.Everything()},
			&v1alpha1.McpTenant{}: {Label: labels.Everything()},
			&v1alpha1.McpJob{}:    {Label: labels.Everything()},
			&corev1.Secret{}:      {Label: labels.Everything()},
			&corev1.ConfigMap{}:   {Label: labels.Everything()},
		},
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options
}

// slim drops what we never read. kubectl's annotation is a copy of the whole object, a Secret's data included.
func slim(item any) (any, error) {
	object, isObject := item.(metav1.Object)
	if !isObject {
		return item, nil
	}
	if object.GetManagedFields() != nil {
		object.SetManagedFields(nil)
	}
	switch item.(type) {
	case *v1alpha1.McpTenant:
		object.SetAnnotations(nil)
	case *v1alpha1.McpServer:
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	case *metav1.PartialObjectMetadata:
		object.SetAnnotations(nil)
		if !render.IsGenerated(object) {
			object.SetLabels(nil)
		}
	}
	return item, nil
}
