package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"evamcp.dev/operator/api/v1alpha1"
)

const (
	tenantWorkers = 4
	// verdictWait is for a tenant that a server turns out not to select: no verdict will come to wake it.
	verdictWait = 2 * time.Second
	// A tenant may belong to hundreds of servers.
	maxTenantMessage = 2 << 10
	maxServerNames   = 200
)

// tenantReconciler writes each tenant's status from the verdicts of the servers that select it.
type tenantReconciler struct {
	client client.Client
	known  *registry
}

func setupTenants(mgr manager.Manager, known *registry) error {
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.McpTenant{}).
		WatchesRawSource(&known.wakeTenant).
		WithOptions(withWorkers(tenantWorkers)).
		Complete(&tenantReconciler{client: mgr.GetClient(), known: known})
}

func (r *tenantReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	tenant := new(v1alpha1.McpTenant)
	if err := r.client.Get(ctx, request.NamespacedName, tenant); err != nil || tenant.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	uses, pending, err := r.uses(ctx, tenant)
	if err != nil {
		return reconcile.Result{}, err
	}
	if pending {
		return reconcile.Result{RequeueAfter: verdictWait}, nil
	}
	status := tenantStatus(tenant, uses)
	if equality.Semantic.DeepEqual(status, tenant.Status) {
		return reconcile.Result{}, nil
	}
	tenant.Status = status
	if err := r.client.Status().Update(ctx, tenant); !outdated(err) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return reconcile.Result{}, nil // the newer version wakes us
}

type use struct {
	server string
	verdict
}

func (r *tenantReconciler) uses(ctx context.Context, tenant *v1alpha1.McpTenant) (uses []use, pending bool, err error) {
	states := r.known.inNamespace(tenant.Namespace)
	for _, state := range states {
		found, selected, pending := state.tenants.on(tenant)
		if pending {
			return nil, true, nil
		}
		if selected {
			uses = append(uses, use{state.key.Name, found})
		}
	}
	// A server that has not had its first pass may select the tenant too. This costs more, so it comes last.
	var servers v1alpha1.McpServerList
	if err := r.client.List(ctx, &servers, client.InNamespace(tenant.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, false, err
	}
	unseen := -len(states)
	for i := range servers.Items {
		if servers.Items[i].DeletionTimestamp == nil {
			unseen++
		}
	}
	slices.SortFunc(uses, func(a, b use) int { return strings.Compare(a.server, b.server) })
	return uses, unseen != 0, nil
}

func tenantStatus(tenant *v1alpha1.McpTenant, uses []use) v1alpha1.McpTenantStatus {
	status := v1alpha1.McpTenantStatus{
		ObservedGeneration: tenant.Generation, Conditions: slices.Clone(tenant.Status.Conditions),
		ID: tenant.EffectiveID(), DisplayName: tenant.EffectiveName(),
	}
	names := make([]string, len(uses))
	for i, use := range uses {
		names[i] = use.server
		status.Servers = append(status.Servers, v1alpha1.TenantServerStatus{
			Name: use.server, MissingValues: use.MissingValues, Message: shorten(use.Message, maxTenantMessage),
		})
	}
	status.ServerNames = shorten(strings.Join(names, ","), maxServerNames)
	setConditions(&status.Conditions, tenant.Generation, tenantReady(tenant, uses), false)
	return status
}

func tenantReady(tenant *v1alpha1.McpTenant, uses []use) metav1.Condition {
	fine := func(reason, message string) metav1.Condition {
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: reason, Message: message}
	}
	switch troubled := slices.IndexFunc(uses, func(u use) bool { return u.Message != "" }); {
	case troubled >= 0:
		first := uses[troubled]
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: first.Reason, Message: fmt.Sprintf("on McpServer %s, %s", first.server, first.Message)}
	case tenant.Spec.Suspended:
		return fine(v1alpha1.ReasonSuspended, "every server refuses this tenant; remove spec.suspended to resume it")
	case len(uses) == 0:
		return fine(v1alpha1.ReasonUnused, "no McpServer of this namespace selects this tenant; check its labels against spec.tenants.selector")
	}
	return fine(v1alpha1.ReasonActive, "every server that selects this tenant has all that it needs of it")
}
