package gateway

import (
	"context"
	"fmt"
	"strconv"
	"sync"

	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

const catalogDefinition = `{"name":"` + wire.CatalogTool + `",` +
	`"description":"Lists the tenants of this server, for EVA's check of the source.",` +
	`"inputSchema":{"type":"object","properties":{}},"annotations":{"readOnlyHint":true}}`

// newCatalog returns the catalog tool (rules T4, T5, S11), or nil for a server without tenants.
func newCatalog(tenants *tenant.Directory) *source.Tool {
	if !tenants.HasTenants() {
		return nil
	}
	written := sync.OnceValue(func() []byte { return catalogResult(tenants) })
	return &source.Tool{
		Name: wire.CatalogTool, Definition: []byte(catalogDefinition), Builtin: true,
		Call: func(_ context.Context, _ *source.Request, result *source.Result) error {
			if id := tenants.DefaultID(); tenants.ByID(id) == nil {
				return fmt.Errorf("the default tenant %q is missing or suspended; add its McpTenant, or change spec.tenants.default", id)
			}
			result.Raw(written())
			return nil
		},
	}
}

func catalogResult(tenants *tenant.Directory) []byte {
	catalog := []byte(`{"tenants":[`)
	for i, t := range tenants.All() {
		if i > 0 {
			catalog = append(catalog, ',')
		}
		catalog = wire.AppendText(append(catalog, `{"id":`...), t.ID)
		catalog = wire.AppendText(append(catalog, `,"name":`...), t.Name)
		catalog = append(strconv.AppendBool(append(catalog, `,"isDefault":`...), t.ID == tenants.DefaultID()), '}')
	}
	var result source.Result
	result.Object(append(catalog, "]}"...))
	return result.JSON
}
