package controller

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
)

// verdict is how one generation of a tenant does on one server.
type verdict struct {
	uid        types.UID
	generation int64
	compile.TenantFinding
}

func (v verdict) equal(other verdict) bool {
	return v.uid == other.uid && v.generation == other.generation && v.Reason == other.Reason &&
		v.Message == other.Message && slices.Equal(v.MissingValues, other.MissingValues)
}

// verdicts are a server's latest on each tenant that it selects.
type verdicts struct {
	mu       sync.Mutex
	selector labels.Selector // nil until the first verdicts are in
	byName   map[string]verdict
}

// on returns the verdict on a tenant, if the server selects it. It is pending until the server has seen the tenant as it is.
func (v *verdicts) on(tenant *v1alpha1.McpTenant) (found verdict, selected, pending bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.selector == nil {
		return verdict{}, false, true
	}
	if !v.selector.Matches(labels.Set(tenant.Labels)) {
		return verdict{}, false, false
	}
	found = v.byName[tenant.Name]
	return found, true, found.uid != tenant.UID || found.generation != tenant.Generation
}

// replace returns the names of the tenants whose verdicts have changed.
func (v *verdicts) replace(selector labels.Selector, byName map[string]verdict) (changed []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for name, next := range byName {
		if !next.equal(v.byName[name]) {
			changed = append(changed, name)
		}
	}
	for name := range v.byName {
		if _, kept := byName[name]; !kept {
			changed = append(changed, name)
		}
	}
	v.selector, v.byName = selector, byName
	return changed
}

func (p *pass) publishVerdicts() {
	served := map[string]bool{}
	if p.published != nil {
		for i := range p.published.snapshot.Tenants {
			served[p.published.snapshot.Tenants[i].UID] = true
		}
	}
	upstreams, troubled := p.upstreamProblems(), 0
	byName := make(map[string]verdict, len(p.findings.Tenants))
	for i := range p.tenants {
		tenant := &p.tenants[i]
		finding, selected := p.findings.Tenants[tenant.Name]
		if !selected {
			continue
		}
		switch failed := upstreams[tenant.EffectiveID()]; {
		case finding.Reason == v1alpha1.ReasonSuspended, finding.Reason == v1alpha1.ReasonDuplicateID:
		case !served[string(tenant.UID)]:
			finding.Reason, finding.Message = v1alpha1.ReasonNotServed, "the server cannot take this tenant into service; its own status says why"
		case finding.Reason == v1alpha1.ReasonActive && len(failed) > 0:
			finding.Reason, finding.Message = v1alpha1.ReasonUpstreamFailed, strings.Join(failed, "; ")
		}
		if finding.Message != "" {
			troubled++
		}
		byName[tenant.Name] = verdict{tenant.UID, tenant.Generation, finding}
	}
	troubledGauge.With(serverLabels(p.state.key)).Set(float64(troubled))
	p.known.wakeTenants(p.server.Namespace, p.state.tenants.replace(selectorOf(p.serving), byName))
}

func (r *registry) wakeTenants(namespace string, names []string) {
	for _, name := range names {
		r.wakeTenant.wake(client.ObjectKey{Namespace: namespace, Name: name})
	}
}
