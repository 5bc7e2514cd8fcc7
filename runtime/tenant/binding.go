package tenant

import (
	"net/http"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/wire"
)

// Claim is the tenants that a connection names. The zero value is EVA's source check (rule S3).
type Claim struct {
	Primary string
	// Allowed is sorted and has no repeats.
	Allowed []string
}

// ParseClaim reads every value of the primary header or variable, and of the list (rules S3 to S5, S7).
func ParseClaim(primaries, lists []string) (Claim, *wire.Error) {
	primary, allowed := splitIDs(primaries), splitIDs(lists)
	switch {
	case len(primary) > 1:
		return Claim{}, wire.Refusef(http.StatusBadRequest,
			"more than one primary tenant is named; give one id in %s (over stdio, %s)", wire.HeaderTenant, wire.EnvTenant)
	case len(primary) == 0 && len(allowed) > 0:
		return Claim{}, wire.Refusef(http.StatusBadRequest,
			"the allowed tenants are named, but no primary one; add %s (over stdio, %s)", wire.HeaderTenant, wire.EnvTenant)
	case len(primary) == 0:
		return Claim{}, nil
	case len(allowed) == 0:
		allowed = primary
	}
	return Claim{Primary: primary[0], Allowed: allowed}, nil
}

func splitIDs(values []string) []string {
	var ids []string
	for _, value := range values {
		ids = slices.Grow(ids, strings.Count(value, ",")+1)
		for id := range strings.SplitSeq(value, ",") {
			if id = strings.TrimSpace(id); id != "" {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Binding is the tenants that a request may act for.
type Binding struct {
	// Primary is the tenant that calls run as. It is nil in a source check.
	Primary *Tenant
	// Allowed is the primary, and then the other active tenants of the claim by id.
	Allowed []*Tenant
}

// Alone returns the binding that is allowed t and no other.
func Alone(t *Tenant) Binding { return Binding{Primary: t, Allowed: []*Tenant{t}} }

// Bind checks a claim against the active tenants (rules S6, S8, S12).
func (d *Directory) Bind(claim Claim) (Binding, *wire.Error) {
	switch {
	case !d.HasTenants():
		return Binding{Primary: d.ordered[0], Allowed: d.ordered}, nil
	case claim.Primary == "":
		return Binding{}, nil
	}
	primary := d.byID[claim.Primary]
	if _, listed := slices.BinarySearch(claim.Allowed, claim.Primary); primary == nil || !listed {
		return Binding{}, Forbidden(claim.Primary)
	}
	allowed := append(make([]*Tenant, 0, len(claim.Allowed)), primary)
	for _, id := range claim.Allowed {
		if t := d.byID[id]; t != nil && t != primary {
			allowed = append(allowed, t)
		}
	}
	return Binding{Primary: primary, Allowed: allowed}, nil
}

// Forbidden is the one refusal for a primary that is not listed, unknown or suspended (rule S6).
func Forbidden(id string) *wire.Error {
	return wire.Refusef(http.StatusForbidden,
		"tenant %.128q is not available to this connection: it must be in the allowed list, and have a McpTenant that is not suspended", id)
}

// ByUID returns the allowed tenant that has uid, or nil.
func (b Binding) ByUID(uid string) *Tenant {
	if i := slices.IndexFunc(b.Allowed, func(t *Tenant) bool { return t.UID == uid }); i >= 0 {
		return b.Allowed[i]
	}
	return nil
}

// IDs returns the allowed ids as EVA writes them, separated by commas.
func (b Binding) IDs() string {
	ids := make([]string, len(b.Allowed))
	for i, t := range b.Allowed {
		ids[i] = t.ID
	}
	return strings.Join(ids, ",")
}
