package manifest

import (
	"fmt"
	"slices"
	"strings"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/internal/spelling"
	"evamcp.dev/operator/runtime/snapshot"
)

// tenantSlips looks at the tenants that a server serves.
func (s *Set) tenantSlips(bound *snapshot.Snapshot, findings compile.Findings) Problems {
	servers, tools := s.namesIn(bound.Server.Namespace)
	addresses := addressValues(&bound.Program)
	values := make(map[string]snapshot.Values, len(bound.Tenants))
	for _, tenant := range bound.Tenants {
		values[tenant.ID] = tenant.Values
	}
	var found slips
	for name, finding := range findings.Tenants {
		found.in = s.resources[Key{KindTenant, bound.Server.Namespace, name}]
		tenant := objectOf[v1alpha1.McpTenant](found.in)
		if tenant == nil || finding.Reason == v1alpha1.ReasonDuplicateID {
			continue
		}
		found.checkFilter("spec", tenant.Spec.ToolFilter, tools)
		for i, override := range tenant.Spec.Servers {
			field := fmt.Sprintf("spec.servers[%d]", i)
			if hint := servers.hint(override.Name); hint != "" {
				found.warnf(field+".name", "no McpServer in these files has this name%s", hint)
			}
			if override.Name == bound.Server.Name {
				found.checkFilter(field, override.ToolFilter, tools)
			}
		}
		found.checkAddresses(addresses, values[tenant.EffectiveID()])
	}
	return found.Problems
}

// knownNames remembers its hints, since thousands of tenants may repeat a name.
type knownNames struct {
	names []string
	hints map[string]string
}

// hint is empty unless name is close to a known one. Any other may belong to a server that is not in the files.
func (k knownNames) hint(name string) string {
	hint, seen := k.hints[name]
	if !seen && !slices.Contains(k.names, name) {
		hint = spelling.Hint(name, k.names)
	}
	k.hints[name] = hint
	return hint
}

func (s *Set) namesIn(namespace string) (servers, tools knownNames) {
	servers.hints, tools.hints = map[string]string{}, map[string]string{}
	for key, resource := range s.resources {
		if server := objectOf[v1alpha1.McpServer](resource); server != nil && key.Namespace == namespace {
			servers.names = append(servers.names, server.Name)
			for _, tool := range server.Spec.Tools {
				tools.names = append(tools.names, tool.Name)
			}
		}
	}
	return servers, tools
}

// checkFilter matters most for denyTools, where a misspelt name leaves the tool open.
func (s *slips) checkFilter(field string, filter v1alpha1.ToolFilter, tools knownNames) {
	for list, patterns := range map[string][]string{"allowTools": filter.AllowTools, "denyTools": filter.DenyTools} {
		for i, pattern := range patterns {
			if hint := tools.hint(pattern); hint != "" && !strings.Contains(pattern, "*") {
				s.warnf(fmt.Sprintf("%s.%s[%d]", field, list, i), "no declared tool is named %q%s", pattern, hint)
			}
		}
	}
}

var wholeTenantValue = lazyPattern(`^\$\{tenant\.values\.(\w+)\}$`)

// addressValues names the tenant values that are the whole address of a backend or an upstream.
func addressValues(program *snapshot.Program) (names []string) {
	add := func(address snapshot.Template) {
		if match := wholeTenantValue().FindStringSubmatch(address); match != nil {
			names = append(names, match[1])
		}
	}
	for _, backend := range program.Backends {
		add(backend.URL)
	}
	for _, upstream := range program.Upstreams {
		if upstream.Remote != nil {
			add(upstream.Remote.URL)
		}
	}
	return names
}

var httpScheme = lazyPattern(`^\s*(?i:https?)://`)

func (s *slips) checkAddresses(names []string, values snapshot.Values) {
	for _, name := range names {
		if value, found := values[name]; found && !httpScheme().MatchString(value.Text) {
			s.warnf("spec.values", "the value %q is used as an address, so it must start with https:// or http://", name)
		}
	}
}
