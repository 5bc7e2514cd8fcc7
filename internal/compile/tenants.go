package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/snapshot"
)

func selector(spec *v1alpha1.McpServerSpec) (labels.Selector, error) {
	if spec.Tenants == nil || spec.Tenants.Selector == nil {
		return labels.Everything(), nil
	}
	return metav1.LabelSelectorAsSelector(spec.Tenants.Selector)
}

// selected returns the server's McpTenants by id, and within an id, the one that keeps it first.
func (b *binder) selected() []*v1alpha1.McpTenant {
	matcher, err := selector(&b.Server.Spec)
	if err != nil {
		b.report(v1alpha1.ReasonInvalidSpec, "spec.tenants.selector", "no tenant is served, because the selector is wrong: %v", err)
		return nil
	}
	var selected []*v1alpha1.McpTenant
	for i := range b.Tenants {
		if t := &b.Tenants[i]; t.DeletionTimestamp == nil && matcher.Matches(labels.Set(t.Labels)) {
			selected = append(selected, t)
		}
	}
	slices.SortFunc(selected, func(a, b *v1alpha1.McpTenant) int {
		if order := strings.Compare(a.EffectiveID(), b.EffectiveID()); order != 0 {
			return order
		}
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	return selected
}

// tenants returns the active tenants. A suspended one keeps its id, so that no duplicate steps into its place.
func (b *binder) tenants() []snapshot.Tenant {
	selected := b.selected()
	b.findings.Tenants = make(map[string]TenantFinding, len(selected))
	active := make([]snapshot.Tenant, 0, len(selected))
	var holder, byDefault *v1alpha1.McpTenant
	for _, t := range selected {
		if holder != nil && holder.EffectiveID() == t.EffectiveID() {
			b.findings.Tenants[t.Name] = TenantFinding{Reason: v1alpha1.ReasonDuplicateID, Message: fmt.Sprintf(
				"McpTenant %q has the id %q already, so this one is not served; delete one of them", holder.Name, t.EffectiveID())}
			continue
		}
		if holder = t; t.EffectiveID() == b.Server.Spec.Tenants.Default {
			byDefault = t
		}
		if t.Spec.Suspended {
			b.findings.Tenants[t.Name] = TenantFinding{Reason: v1alpha1.ReasonSuspended}
			continue
		}
		bound, finding := b.tenant(t)
		active, b.findings.Tenants[t.Name] = append(active, bound), finding
	}
	b.checkDefault(byDefault)
	return active
}

func (b *binder) checkDefault(t *v1alpha1.McpTenant) {
	const field = "spec.tenants.default"
	switch id := b.Server.Spec.Tenants.Default; {
	case t == nil:
		b.report(v1alpha1.ReasonDefaultTenantMissing, field,
			"no McpTenant that the server selects has the id %q; create it, check its labels, or name another default", id)
	case t.Spec.Suspended:
		b.report(v1alpha1.ReasonDefaultTenantMissing, field, "the default tenant %q is suspended; resume it, or name another default", id)
	}
}

func (b *binder) tenant(t *v1alpha1.McpTenant) (snapshot.Tenant, TenantFinding) {
	var override v1alpha1.ServerOverride
	if i := slices.IndexFunc(t.Spec.Servers, func(o v1alpha1.ServerOverride) bool { return o.Name == b.Server.Name }); i >= 0 {
		override = t.Spec.Servers[i]
	}
	values, lacks := b.reader.values(sources{[][]v1alpha1.Value{override.Values, t.Spec.Values}, t.Spec.ValuesFrom}, b.Program.TenantValues)
	bound := snapshot.Tenant{
		ID: t.EffectiveID(), UID: string(t.UID), Name: t.EffectiveName(), Values: values,
		Limits: convertLimits(override.Limits).Or(convertLimits(t.Spec.Limits)),
		Tools:  snapshot.ToolFilter{Allow: t.Spec.AllowTools, Deny: slices.Concat(t.Spec.DenyTools, override.DenyTools)},
	}
	if len(override.AllowTools) > 0 {
		bound.Tools.Allow = override.AllowTools
	}
	lacks = append(lacks, secretsInRun(b.Program, values)...)
	if len(lacks) == 0 {
		return bound, TenantFinding{Reason: v1alpha1.ReasonActive}
	}
	return bound, TenantFinding{
		Reason:        v1alpha1.ReasonValuesMissing,
		MissingValues: convertAll(lacks, func(l *lack) string { return l.name }),
		Message:       strings.Join(convertAll(lacks, (*lack).String), "; "),
	}
}
