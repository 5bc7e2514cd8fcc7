package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
)

// routeWatch watches HTTPRoutes from the time that the cluster has their CRD.
type routeWatch struct {
	controller controller.Controller
	cache      cache.Cache
	mapper     meta.RESTMapper

	mu      sync.Mutex
	started atomic.Bool
}

func (w *routeWatch) ensure() (available bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.started.Load() {
		return true, nil
	}
	if _, err := w.mapper.RESTMapping(schema.GroupKind{Group: gatewayv1.GroupName, Kind: "HTTPRoute"}, gatewayv1.GroupVersion.Version); meta.IsNoMatchError(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	err = w.controller.Watch(source.Kind[client.Object](w.cache, &gatewayv1.HTTPRoute{}, handler.EnqueueRequestsFromMapFunc(serverOf)))
	w.started.Store(err == nil)
	return err == nil, err
}

func isRoute(object client.Object) bool {
	_, annotated := object.GetAnnotations()[render.AddressAnnotation]
	return annotated
}

// routeKinds returns an empty object, named as the server's would be, of each kind of route that the cluster has.
func (p *pass) routeKinds() []client.Object {
	name := metav1.ObjectMeta{Name: p.server.Name}
	kinds := []client.Object{&networkingv1.Ingress{ObjectMeta: name}}
	if p.routes.started.Load() {
		kinds = append(kinds, &gatewayv1.HTTPRoute{ObjectMeta: name})
	}
	return kinds
}

// checkRoute reports whether the server may have the route that it asks for.
func (p *pass) checkRoute(ctx context.Context) (bool, error) {
	if p.server.Spec.HTTPRoute != nil {
		available, err := p.routes.ensure()
		if err != nil {
			return false, err
		}
		if !available {
			p.note(unwatched(v1alpha1.ReasonGatewayAPIMissing, "the cluster has no HTTPRoute kind; install the Gateway API's CRDs, or use spec.ingress"))
			return false, nil
		}
	}
	rivals, err := p.rivals(ctx, p.server)
	if err != nil || len(rivals) == 0 {
		return true, err
	}
	// Whoever serves the address keeps it, so that no edit elsewhere can take a live server's traffic.
	claims := make([]claim, 0, len(rivals)+1)
	for _, server := range append(rivals, *p.server) {
		holds, err := p.holdsAddress(ctx, &server)
		if err != nil {
			return false, err
		}
		claims = append(claims, claim{client.ObjectKeyFromObject(&server), holds, server.CreationTimestamp})
	}
	if winner := slices.MinFunc(claims, claim.compare); winner.server != p.state.key {
		p.note(unwatched(v1alpha1.ReasonPathConflict, "McpServer %s has the address %s; choose another host or path", winner.server, render.PublicAddress(p.server)))
		return false, nil
	}
	return true, nil
}

type claim struct {
	server  client.ObjectKey
	holds   bool
	created metav1.Time
}

func (c claim) compare(other claim) int {
	switch {
	case c.holds && !other.holds:
		return -1
	case other.holds && !c.holds:
		return 1
	}
	return cmp.Or(c.created.Compare(other.created.Time), strings.Compare(c.server.String(), other.server.String()))
}

// rivals are the other servers, in any namespace, that claim the same host and path.
func (r *serverReconciler) rivals(ctx context.Context, server *v1alpha1.McpServer) ([]v1alpha1.McpServer, error) {
	var servers v1alpha1.McpServerList
	err := r.cache.List(ctx, &servers, client.MatchingFields{addressIndex: render.PublicAddress(server)}, client.UnsafeDisableDeepCopy)
	return slices.DeleteFunc(servers.Items, func(other v1alpha1.McpServer) bool { return other.UID == server.UID }), err
}

func (p *pass) holdsAddress(ctx context.Context, server *v1alpha1.McpServer) (bool, error) {
	for _, route := range p.routeKinds() {
		if err := p.cache.Get(ctx, client.ObjectKeyFromObject(server), route); client.IgnoreNotFound(err) != nil {
			return false, err
		}
		if route.GetAnnotations()[render.AddressAnnotation] == render.PublicAddress(server) {
			return true, nil
		}
	}
	return false, nil
}

// readGateways finds out whether the route is served with TLS, which decides the scheme of links (rule S13).
func (p *pass) readGateways(ctx context.Context) error {
	route := p.server.Spec.HTTPRoute
	if route == nil {
		return nil
	}
	p.retryWithin(time.Minute)
	for _, parent := range route.ParentRefs {
		key := client.ObjectKey{Namespace: cmp.Or(parent.Namespace, p.server.Namespace), Name: parent.Name}
		var gateway gatewayv1.Gateway
		switch err := p.live.Get(ctx, key, &gateway); {
		case meta.IsNoMatchError(err): // checkRoute reports it
		case apierrors.IsNotFound(err):
			p.noteFor(unwatched(v1alpha1.ReasonRouteNotAccepted, "Gateway %s does not exist; create it, or correct spec.httpRoute.parentRefs", key),
				p.server.CreationTimestamp.Time, arrivalPatience)
		case apierrors.IsForbidden(err):
			p.routeTLS = true // a link is a credential, so in doubt it is not sent in the clear
		case err != nil:
			return fmt.Errorf("read Gateway %s: %w", key, err)
		}
		p.routeTLS = p.routeTLS || slices.ContainsFunc(gateway.Spec.Listeners, func(listener gatewayv1.Listener) bool {
			return listener.Protocol == gatewayv1.HTTPSProtocolType && attaches(parent, route.Host, listener)
		})
	}
	return nil
}

func attaches(parent v1alpha1.ParentRef, host string, listener gatewayv1.Listener) bool {
	if parent.SectionName != "" && parent.SectionName != string(listener.Name) || parent.Port != 0 && parent.Port != listener.Port {
		return false
	}
	if listener.Hostname == nil {
		return true
	}
	suffix, wildcard := strings.CutPrefix(string(*listener.Hostname), "*")
	return host == suffix || wildcard && strings.HasSuffix(host, suffix)
}

func (p *pass) checkAccepted(route *gatewayv1.HTTPRoute) {
	for _, parent := range route.Status.Parents {
		accepted := meta.FindStatusCondition(parent.Conditions, string(gatewayv1.RouteConditionAccepted))
		if accepted != nil && accepted.Status == metav1.ConditionFalse && accepted.ObservedGeneration == route.Generation {
			p.note(stalled(v1alpha1.ReasonRouteNotAccepted, "Gateway %s refused HTTPRoute %s (%s); check its listeners' hostname and allowedRoutes",
				parent.ParentRef.Name, route.Name, strings.TrimSuffix(accepted.Reason+": "+accepted.Message, ": ")))
		}
	}
}
