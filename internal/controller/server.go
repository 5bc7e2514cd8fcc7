package controller

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/seal"
)

type serverReconciler struct {
	client   client.Client
	cache    cache.Cache
	live     client.Reader
	recorder events.EventRecorder
	settings render.Settings
	known    *registry
	sources  *sources
	routes   *routeWatch
}

func newServerReconciler(mgr manager.Manager, known *registry, settings render.Settings) *serverReconciler {
	return &serverReconciler{
		client: mgr.GetClient(), cache: mgr.GetCache(), live: mgr.GetAPIReader(),
		recorder: mgr.GetEventRecorder(render.Manager), settings: settings, known: known,
		sources: newSources(mgr.GetCache(), mgr.GetAPIReader()),
	}
}

// memory spares a pass the work and the requests of the one before.
type memory struct {
	compiled compiled
	lastGood *revision
	secrets  map[string]*corev1.Secret
	applied  map[objectID]appliedMark
	reads    map[sourceKey]bool
	// announced is the last condition that was recorded as an event, and reason the last in the metrics.
	announced, reason string
	// unstuck is when a Pending pod was last recreated.
	unstuck time.Time
}

func newMemory() memory {
	return memory{secrets: map[string]*corev1.Secret{}, applied: map[objectID]appliedMark{}}
}

// pass is one reconciliation of one server. Each step leaves what it found for those after it.
type pass struct {
	*serverReconciler
	state  *serverState
	server *v1alpha1.McpServer
	lookup *lookup
	pods   []corev1.Pod

	// previous is the snapshot that the pods had before this pass, if it can be known.
	previous *publication
	// candidates are the specs that could be served, the best first, and serving is the one that is.
	candidates []*revision
	serving    *revision
	routeTLS   bool
	keys       seal.Keys
	token      string
	tenants    []v1alpha1.McpTenant
	findings   compile.Findings
	published  *publication
	deployment *appsv1.Deployment
	pinned     bool

	status     v1alpha1.McpServerStatus
	problems   []*problem
	retryAfter time.Duration
}

func (r *serverReconciler) Reconcile(ctx context.Context, request reconcile.Request) (result reconcile.Result, err error) {
	server := new(v1alpha1.McpServer)
	if err := r.client.Get(ctx, request.NamespacedName, server); apierrors.IsNotFound(err) || err == nil && server.DeletionTimestamp != nil {
		r.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	p := r.newPass(ctx, server)
	defer func() { result, err = p.finish(ctx, err) }()

	// Up to publish, a step that meets a problem notes it and goes on, so that revocation always goes through.
	for _, step := range []func(context.Context) error{
		p.listPods, p.readPrevious, p.chooseSpecs, p.readGateways, p.ensureKeys, p.ensureToken, p.listTenants,
		p.publish, p.saveLastGood, p.applyObjects, p.recreateStuckPods,
	} {
		if err := step(ctx); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{}, nil
}

func (r *serverReconciler) newPass(ctx context.Context, server *v1alpha1.McpServer) *pass {
	key := client.ObjectKeyFromObject(server)
	state := r.known.get(key)
	if state != nil && state.uid != server.UID {
		r.forget(key)
		state = nil
	}
	if state == nil {
		state = r.known.add(server)
	}
	return &pass{
		serverReconciler: r, state: state, server: server, status: *server.Status.DeepCopy(),
		lookup: r.sources.lookup(ctx, key), retryAfter: resyncInterval,
	}
}

// forget drops what is known of a server that is gone. Kubernetes deletes its objects.
func (r *serverReconciler) forget(key client.ObjectKey) {
	state := r.known.get(key)
	if state == nil {
		return
	}
	r.known.remove(key)
	r.sources.release(key, state.reads, nil)
	r.known.wakeTenants(key.Namespace, state.tenants.replace(nil, nil))
	r.known.announce(key)
	forgetMetrics(key)
}

func (p *pass) listPods(ctx context.Context) error {
	var pods corev1.PodList
	err := p.cache.List(ctx, &pods, client.InNamespace(p.server.Namespace), client.MatchingFields{podServerIndex: p.server.Name}, client.UnsafeDisableDeepCopy)
	p.pods = livePods(pods.Items)
	return err
}

// retryWithin asks for another pass, for a change that no watch would report.
func (p *pass) retryWithin(delay time.Duration) { p.retryAfter = min(p.retryAfter, delay) }
