package controller

import (
	"context"
	"errors"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
)

const (
	podServerIndex = "server"
	addressIndex   = "address"
	serverWorkers  = 8
)

func (r *serverReconciler) setup(ctx context.Context, mgr manager.Manager) error {
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	b := builder.ControllerManagedBy(mgr).
		For(&v1alpha1.McpServer{}).
		WithOptions(withWorkers(serverWorkers)).
		WatchesRawSource(&r.known.wakeServer).
		Watches(&v1alpha1.McpServer{}, handler.EnqueueRequestsFromMapFunc(r.rivalsOf)).
		Watches(&v1alpha1.McpTenant{}, handler.EnqueueRequestsFromMapFunc(r.serversOfTenant), builder.WithPredicates(tenantChanged)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.sources.readersOf(secretKind))).
		WatchesMetadata(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.sources.readersOf(configMapKind))).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(serverOf))
	for _, kind := range []client.Object{
		&appsv1.Deployment{}, &corev1.Pod{}, &corev1.Service{}, &corev1.ServiceAccount{}, &corev1.PersistentVolumeClaim{},
		&networkingv1.Ingress{}, &networkingv1.NetworkPolicy{}, &policyv1.PodDisruptionBudget{}, &rbacv1.Role{}, &rbacv1.RoleBinding{},
	} {
		b.Watches(kind, handler.EnqueueRequestsFromMapFunc(serverOf))
	}
	built, err := b.Build(r)
	if err != nil {
		return err
	}
	r.routes = &routeWatch{controller: built, cache: mgr.GetCache(), mapper: mgr.GetRESTMapper()}
	_, err = r.routes.ensure()
	return err
}

// withWorkers also caps the back-off, whose default of 17 minutes could hold up a revocation after an outage.
func withWorkers(workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 10*time.Second),
	}
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &corev1.Pod{}, podServerIndex, func(pod client.Object) []string {
			if !isReplica(pod) {
				return nil
			}
			return []string{pod.GetLabels()[render.InstanceLabel]}
		}),
		indexer.IndexField(ctx, &v1alpha1.McpServer{}, addressIndex, func(object client.Object) []string {
			if server, _ := object.(*v1alpha1.McpServer); render.PublicAddress(server) != "" {
				return []string{render.PublicAddress(server)}
			}
			return nil
		}))
}

func isReplica(pod client.Object) bool {
	return pod.GetLabels()[render.ComponentLabel] == string(render.ComponentServer)
}

// serverKey names the server for which an object was made.
func serverKey(object client.Object) client.ObjectKey {
	return client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[render.InstanceLabel]}
}

// serverOf goes by labels, since the claim and the key ring have no owner.
func serverOf(_ context.Context, object client.Object) []reconcile.Request {
	if !render.IsGenerated(object) || object.GetLabels()[render.ComponentLabel] == string(render.ComponentJob) {
		return nil
	}
	return []reconcile.Request{{NamespacedName: serverKey(object)}}
}

var tenantChanged = predicate.Funcs{
	// Every server has its first pass after the tenants are listed.
	CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.GetUID() != e.ObjectNew.GetUID() || e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() ||
			!maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels())
	},
}

func (r *serverReconciler) serversOfTenant(_ context.Context, tenant client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, state := range r.known.inNamespace(tenant.GetNamespace()) {
		if selector := state.selector.Load(); selector != nil && (*selector).Matches(labels.Set(tenant.GetLabels())) {
			requests = append(requests, reconcile.Request{NamespacedName: state.key})
		}
	}
	return requests
}

func (r *serverReconciler) rivalsOf(ctx context.Context, object client.Object) []reconcile.Request {
	server, _ := object.(*v1alpha1.McpServer)
	rivals, err := r.rivals(ctx, server)
	if err != nil {
		log.FromContext(ctx).Error(err, "list the servers that claim an address")
	}
	requests := make([]reconcile.Request, len(rivals))
	for i := range rivals {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&rivals[i])
	}
	return requests
}
