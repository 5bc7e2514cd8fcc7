package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"evamcp.dev/operator/internal/cli/eva"
	"evamcp.dev/operator/runtime/wire"
)

const catalogExample = `{"tenants": [{"id": "main", "name": "Main", "isDefault": true}]}`

func (r *run) catalogTool(context.Context) Verdict {
	const fix = "declare a tool named exactly list_eva_tenants, with no arguments, that returns " + catalogExample
	var tool eva.Tool
	if tool, r.hasTenants = r.tools.Find(wire.CatalogTool); r.hasTenants {
		var faults []string
		for _, parameter := range tool.Parameters() {
			faults = append(faults, fmt.Sprintf("it takes the argument %q", parameter.Name))
		}
		return judge(faults, fix, passf("it is in the list"))
	}
	for _, name := range r.tools.Names() {
		if strings.Contains(letters(name), "evatenant") {
			return Verdict{Fail, []string{fmt.Sprintf("there is a tool %q, which EVA will not find", name)}, fix}
		}
	}
	if r.Tenant != "" {
		return Verdict{Fail, []string{"--tenant is given, and the server has no such tool"}, fix}
	}
	return notTested("there is no such tool, so EVA takes the server to have no tenants", "")
}

func (r *run) catalogShape(ctx context.Context) Verdict {
	var err error
	if r.catalog, err = r.source.Catalog(ctx); err != nil {
		return failure(err, "called with no tenant and no arguments, list_eva_tenants must return an object like "+catalogExample)
	}
	var faults []string
	ids := make([]string, len(r.catalog))
	seen := map[string]bool{}
	for i, tenant := range r.catalog {
		switch {
		case seen[tenant.ID]:
			faults = append(faults, fmt.Sprintf("the id %q is there twice", tenant.ID))
		case !r.canSend(tenant.ID):
			faults = append(faults, fmt.Sprintf("the id %q cannot be sent in a comma-separated list of ids", tenant.ID))
		}
		ids[i], seen[tenant.ID] = tenant.ID, true
	}
	return judge(faults, "give each tenant its own id, of Latin letters, digits and . _ : -; other text goes in name",
		passf("%s", eva.Excerpt(strings.Join(ids, ", "))))
}

func (r *run) canSend(id string) bool {
	return id == strings.TrimSpace(id) && !strings.ContainsFunc(id, func(c rune) bool {
		return c == ',' || c < ' ' || c > '~' && r.Server.Transport != eva.Stdio
	})
}

func (r *run) defaults() (ids []string) {
	for _, tenant := range r.catalog {
		if tenant.IsDefault != nil && *tenant.IsDefault {
			ids = append(ids, tenant.ID)
		}
	}
	return ids
}

func (r *run) oneDefault(context.Context) Verdict {
	var faults []string
	defaults := r.defaults()
	if len(defaults) != 1 {
		faults = append(faults, strings.TrimSuffix(fmt.Sprintf("%d tenants are the default: %s", len(defaults), eva.Excerpt(strings.Join(defaults, ", "))), ": "))
	}
	for _, tenant := range r.catalog {
		if tenant.IsDefault == nil {
			faults = append(faults, fmt.Sprintf("tenant %q has no isDefault that is true or false", tenant.ID))
		}
	}
	return judge(faults, `give one tenant "isDefault": true, and each of the others "isDefault": false`, passf("%s", strings.Join(defaults, "")))
}

func (r *run) tenantChat(ctx context.Context) Verdict {
	if r.Tenant == "" {
		r.Tenant = append(r.defaults(), r.catalog[0].ID)[0]
	}
	if r.catalog != nil && !slices.ContainsFunc(r.catalog, func(t eva.Tenant) bool { return t.ID == r.Tenant }) {
		return Verdict{Fail, []string{fmt.Sprintf("tenant %q is not in the catalog", r.Tenant)}, "give --tenant one of the catalog's ids; they are case-sensitive"}
	}
	// EVA's list often holds more than the primary tenant, and in any order.
	chat := eva.As(r.Tenant)
	if other := r.otherTenant(); other != "" {
		chat.Allowed = []string{other, r.Tenant}
	}
	session, tools, err := r.open(ctx, chat)
	if err != nil {
		return failure(err, "accept a primary tenant that is anywhere in the comma-separated list of "+r.listName())
	}
	r.chat = session
	r.addTools(tools)
	return passf("as %s, with %s allowed; tools: %d", r.Tenant, strings.Join(chat.Allowed, ","), len(tools))
}

func (r *run) otherTenant() string {
	for _, tenant := range r.catalog {
		if tenant.ID != r.Tenant && r.canSend(tenant.ID) {
			return tenant.ID
		}
	}
	return ""
}

func (r *run) listName() string {
	if r.Server.Transport == eva.Stdio {
		return wire.EnvTenants
	}
	return wire.HeaderTenants
}

// outsideTenant names a real tenant as the primary, so that only the list can be the reason for a refusal.
func (r *run) outsideTenant(ctx context.Context) Verdict {
	// The second id holds the primary's, for a server that searches the list as one string.
	chat := eva.Chat{Primary: r.Tenant, Allowed: []string{cmp.Or(r.otherTenant(), "another"), r.Tenant + "-other"}}
	claim := fmt.Sprintf("as %s, with only %s allowed", r.Tenant, strings.Join(chat.Allowed, ","))
	session, _, err := r.open(ctx, chat)
	if err == nil {
		if r.result == nil {
			return notTested(claim+", the server connects and lists its tools; it may refuse only in a call", "name a harmless tool that works with --tool")
		}
		_, err = session.Call(ctx, r.Tool, r.arguments)
	}
	fix := "split " + r.listName() + " at commas, and refuse every call whose primary tenant is not one of the items"
	switch {
	case err == nil:
		return Verdict{Fail, []string{fmt.Sprintf("%s, %s ran", claim, r.Tool)}, fix}
	case eva.Refused(err):
		return passf("%s: %s", claim, eva.Excerpt(err.Error()))
	}
	return failure(err, fix)
}
