package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/internal/spelling"
)

// Set is what a cluster would hold after the files were applied in order.
type Set struct {
	// Problems are those of the files and the API server's refusals.
	Problems Problems
	// Namespace is that of the resources that name none.
	Namespace string

	resources map[Key]*Resource
	// partial is true if something could not be read, and so may seem to be missing.
	partial bool
}

// NewSet joins files. Resources that name no namespace go to the given one; without that,
// to the one that the others agree on, or else to "default".
func NewSet(files []Contents, namespace string) *Set {
	s := &Set{Namespace: cmp.Or(namespace, commonNamespace(files), metav1.NamespaceDefault), resources: map[Key]*Resource{}}
	for _, file := range files {
		s.Problems, s.partial = append(s.Problems, file.Problems...), s.partial || !file.Whole()
		for _, resource := range file.Resources {
			s.add(resource)
		}
	}
	return s
}

func commonNamespace(files []Contents) (common string) {
	for _, file := range files {
		for _, resource := range file.Resources {
			if common = cmp.Or(common, resource.Namespace); resource.Namespace != "" && resource.Namespace != common {
				return ""
			}
		}
	}
	return common
}

func (s *Set) add(resource *Resource) {
	key := s.keyOf(resource)
	if earlier := s.resources[key]; earlier != nil && key.Name != "" {
		first := earlier.Problem(Warning, "metadata.name", "")
		s.Problems = append(s.Problems, resource.Problem(Warning, "metadata.name",
			fmt.Sprintf("it replaces the one of the same name at %s:%d; rename or remove one", first.File, first.Line)))
	}
	s.resources[key] = resource
	s.Problems, s.partial = append(s.Problems, resource.Refusals...), s.partial || resource.Object == nil
}

func (s *Set) keyOf(resource *Resource) Key {
	return Key{resource.Kind, s.NamespaceOf(resource), resource.Name}
}

// NamespaceOf returns where a resource would be applied.
func (s *Set) NamespaceOf(resource *Resource) string { return cmp.Or(resource.Namespace, s.Namespace) }

// All returns the resources of a kind, by namespace and name.
func (s *Set) All(kind string) []*Resource {
	all := slices.DeleteFunc(slices.Collect(maps.Values(s.resources)), func(r *Resource) bool { return r.Kind != kind })
	slices.SortFunc(all, func(a, b *Resource) int {
		return cmp.Or(strings.Compare(s.NamespaceOf(a), s.NamespaceOf(b)), strings.Compare(a.Name, b.Name))
	})
	return all
}

// Server finds a McpServer by NAME or NAMESPACE/NAME, or with an empty name, the only one.
func (s *Set) Server(name string) (*Resource, error) {
	var names []string
	var found []*Resource
	for _, server := range s.All(KindServer) {
		full := s.NamespaceOf(server) + "/" + server.Name
		if name == "" || name == server.Name || name == full {
			found = append(found, server)
		}
		names = append(names, strings.TrimPrefix(full, s.Namespace+"/"))
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(names) == 0:
		return nil, errors.New("the files hold no McpServer; give -f the file that does")
	case len(found) == 0:
		return nil, fmt.Errorf("the files hold no McpServer %q%s", name, cmp.Or(spelling.Hint(name, names), ", only "+strings.Join(names, ", ")))
	}
	return nil, fmt.Errorf("the files hold several McpServers; choose one with --server: %s", strings.Join(names, ", "))
}

// Spec returns a server as its namespace would hold it. The resource must have an Object.
func (s *Set) Spec(server *Resource) *v1alpha1.McpServer {
	placed := *objectOf[v1alpha1.McpServer](server)
	placed.Namespace = s.NamespaceOf(server)
	return &placed
}

// Tenants returns shallow copies of a namespace's McpTenants.
func (s *Set) Tenants(namespace string) []v1alpha1.McpTenant {
	var tenants []v1alpha1.McpTenant
	for key, resource := range s.resources {
		if tenant := objectOf[v1alpha1.McpTenant](resource); tenant != nil && key.Namespace == namespace {
			tenants = append(tenants, *tenant)
		}
	}
	return tenants
}

func objectOf[T any](resource *Resource) *T {
	if resource == nil {
		return nil
	}
	object, _ := any(resource.Object).(*T)
	return object
}

// absentError is compile.ErrNotFound in other words: the object may well be in the cluster.
type absentError struct{}

const absent = "is not in these files"

func (absentError) Error() string { return absent + "; add it, unless it is in the cluster already" }
func (absentError) Unwrap() error { return compile.ErrNotFound }

// lookup is the compile.Lookup of one namespace.
type lookup struct {
	set       *Set
	namespace string
}

func (l lookup) Secret(name string) (map[string]string, error) {
	if secret := objectOf[corev1.Secret](l.set.resources[Key{KindSecret, l.namespace, name}]); secret != nil {
		return compile.SecretData(secret)
	}
	if l.set.generates(l.namespace, name) {
		return nil, compile.ErrGenerated
	}
	return nil, absentError{}
}

func (l lookup) ConfigMap(name string) (map[string]string, error) {
	if configMap := objectOf[corev1.ConfigMap](l.set.resources[Key{KindConfigMap, l.namespace, name}]); configMap != nil {
		return compile.ConfigMapData(configMap), nil
	}
	return nil, absentError{}
}

// Lookup reads a namespace's Secrets and ConfigMaps.
func (s *Set) Lookup(namespace string) compile.Lookup { return lookup{s, namespace} }
