package openapi

import (
	"cmp"
	"slices"
	"strings"

	"evamcp.dev/operator/api/v1alpha1"
)

const (
	exampleTenant = "main"
	tenantLabel   = "system"
)

// backends has one backend for each address and way to authenticate that the tools need.
type backends struct {
	entries, addresses *node
	of                 map[*tool]string
	values             []value
}

func (s *server) backends() backends {
	b := backends{entries: object(), addresses: object(), of: map[*tool]string{}}
	backendNames, addressNames := names{}, newNames("apiUrl")
	b.addresses.setText("", "apiUrl")
	open := func(t *tool) bool { return t.access.credentials.size() == 0 }
	// A tool that needs no credentials shares the backend of one that does, so those come first.
	for _, t := range slices.Concat(slices.DeleteFunc(slices.Clone(s.tools), open), s.tools) {
		server := t.access.server
		key := server + "\n" + strings.Join(t.access.schemes, "\n")
		if i := slices.IndexFunc(b.entries.keys, func(key string) bool { return strings.HasPrefix(key, server+"\n") }); i >= 0 && open(t) {
			key = b.entries.keys[i]
		}
		if b.addresses.get(server) == nil {
			b.addresses.setText(server, addressNames.claim("apiUrl"))
		}
		if b.entries.get(key) == nil {
			address := value{name: b.addresses.text(server), example: s.BaseURL}
			if server != "" {
				address.example = absolute(s.BaseURL, server)
			}
			b.values = append(b.values, address)
			b.entries.set(key, object().setText("name", backendNames.claim("api")).setText("baseUrl", address.template()).with(t.access.credentials))
		}
		addScopes(b.entries.get(key), t.access.scopes)
		b.of[t] = b.entries.text(key, "name")
	}
	return b
}

func addScopes(backend *node, scopes []string) {
	if grant := backend.get("oauth2"); grant != nil && len(scopes) > 0 {
		all := grant.texts("scopes")
		for _, scope := range scopes {
			all = append(all, literal(scope))
		}
		slices.Sort(all)
		backend.set("oauth2", grant.with(object().set("scopes", texts(slices.Compact(all)...))))
	}
}

// values returns each value that the tools name, once.
func (s *server) values() (values []value) {
	all, seen := s.backends().values, map[string]bool{}
	for _, t := range s.tools {
		all = append(append(all, t.access.values...), t.values...)
	}
	for _, v := range all {
		if !seen[v.name] {
			seen[v.name], values = true, append(values, v)
		}
	}
	return values
}

func head(apiVersion, kind, name string) *node {
	return object().setText("apiVersion", apiVersion).setText("kind", kind).set("metadata", object().setText("name", name))
}

func (s *server) label() *node { return object().setText(tenantLabel, s.Name).oneLine() }

func (s *server) resource() *node {
	b, entries, tools := s.backends(), list(), list()
	for _, entry := range b.entries.all() {
		entries.items = append(entries.items, entry)
	}
	for _, t := range s.tools {
		tools.items = append(tools.items, t.entry(b.of[t]))
	}
	title := plain(s.root.text("info", "title"))
	resource := head(v1alpha1.GroupVersion.String(), "McpServer", s.Name)
	resource.comment = comment("Imported from "+cmp.Or(strings.TrimSpace(title+" "+s.root.text("info", "version")), "an API description")+".",
		"Keep the tools that people need, and word their descriptions for the model. To publish the server, add spec.ingress.")
	resource.child("spec").
		setText("instructions", shorten(sentences(title, plain(s.root.text("info", "description"))), details[0].argumentText)).
		set("tenants", object().setText("default", exampleTenant).set("selector", object().set("matchLabels", s.label()))).
		set("httpBackends", entries).set("tools", tools)
	return resource
}

func (s *server) resources() []*node {
	// The name has a prefix so that applying the example replaces no tenant of another server.
	name := s.Name + "-" + exampleTenant
	tenant, secret, values := head(v1alpha1.GroupVersion.String(), "McpTenant", name), head("v1", "Secret", name), list()
	tenant.comment = comment("An example. Each tenant needs one like it, with the same label and its own id and values.")
	secret.comment = comment("Put the real credentials here, and keep them out of git.")
	for _, v := range s.values() {
		entry := object().setText("name", v.name)
		if v.secret {
			entry.child("valueFrom").set("secretKeyRef", object().setText("name", name).setText("key", v.name).oneLine())
			secret.child("stringData").setText(v.name, v.example)
		} else {
			entry.setText("value", v.example)
		}
		values.items = append(values.items, entry)
	}
	tenant.child("metadata").set("labels", s.label())
	tenant.child("spec").setText("id", exampleTenant).setText("displayName", "Main").set("values", values)
	if secret.get("stringData") == nil {
		return []*node{s.resource(), tenant}
	}
	return []*node{s.resource(), tenant, secret}
}
