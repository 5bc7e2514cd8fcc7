package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/types"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
)

// Compiled is a server that the operator would accept.
type Compiled struct {
	Server  *v1alpha1.McpServer
	Program *snapshot.Program
}

// Judge gives the verdict of the API server and the operator on everything in the set.
func (s *Set) Judge() ([]Compiled, Problems) {
	problems := slices.Clone(s.Problems)
	var accepted []Compiled
	holders := map[string]*Resource{}
	tenantsIn := map[string][]v1alpha1.McpTenant{}
	for _, resource := range s.All(KindServer) {
		if resource.Object == nil {
			continue
		}
		server := s.Spec(resource)
		if _, known := tenantsIn[server.Namespace]; !known {
			tenantsIn[server.Namespace] = withUIDs(s.Tenants(server.Namespace))
		}
		program, mistakes := s.Compile(resource)
		bound, findings := s.Bind(resource, compile.Input{
			Server: server, Program: program, Tenants: tenantsIn[server.Namespace],
			GeneratedToken: "token", Keys: seal.Keys{seal.NewKey(time.Time{})},
		})
		problems = slices.Concat(problems, mistakes, findings, checkSnapshot(resource, bound), claimAddress(holders, resource, server))
		if program != nil {
			accepted = append(accepted, Compiled{server, program})
		}
	}
	return accepted, problems.Sorted()
}

// withUIDs adds what a cluster would, since UIDs are most of a large snapshot.
func withUIDs(tenants []v1alpha1.McpTenant) []v1alpha1.McpTenant {
	for i := range tenants {
		tenants[i].UID = types.UID(uuid.NewSHA1(uuid.Nil, []byte(tenants[i].Name)).String())
	}
	return tenants
}

// Compile runs the operator's checks of a spec, even of one that the API server would refuse, so that all
// mistakes are told at once. It returns a program only if there is none, and then at most warnings.
// The resource must have an Object.
func (s *Set) Compile(resource *Resource) (*snapshot.Program, Problems) {
	server := s.Spec(resource)
	program, errs := compile.Program(server)
	errs = append(errs, render.Validate(server, func(name string) bool {
		_, err := s.Lookup(server.Namespace).Secret(name)
		return errors.Is(err, compile.ErrGenerated)
	})...)
	if len(errs) == 0 && len(resource.Refusals) == 0 {
		return program, serverSlips(resource, program)
	}
	return nil, slices.DeleteFunc(resource.Report(Error, errs), resource.refusedAt)
}

// refusedAt reports whether the API server has had its say on the same field.
func (r *Resource) refusedAt(problem Problem) bool {
	return slices.ContainsFunc(r.Refusals, func(refusal Problem) bool { return refusal.Field == problem.Field })
}

// generates reports whether the operator would make a Secret of this name.
func (s *Set) generates(namespace, secret string) bool {
	for i := range secret {
		if server := objectOf[v1alpha1.McpServer](s.resources[Key{KindServer, namespace, secret[:i]}]); server != nil &&
			(secret == render.KeysName(server) || secret == render.SnapshotName(server) || secret == render.LastGoodName(server) ||
				secret == server.TokenSecret().Name && render.GeneratesToken(server)) {
			return true
		}
	}
	return false
}

// Bind makes a snapshot with the set's Secrets and ConfigMaps, and places what is wrong in the files.
func (s *Set) Bind(server *Resource, input compile.Input) (*snapshot.Snapshot, Problems) {
	input.Lookup = s.Lookup(input.Server.Namespace)
	bound, findings := compile.Bind(input)
	problems := s.tenantSlips(bound, findings)
	for _, finding := range findings.Server {
		if severity, told := s.severityOf(finding); told {
			problems = append(problems, server.Problem(severity, finding.Field, finding.Message))
		}
	}
	for _, hidden := range findings.Hidden {
		i := slices.IndexFunc(input.Server.Spec.Tools, func(tool v1alpha1.Tool) bool { return tool.Name == hidden.Name })
		problems = append(problems, server.Problem(Warning, fmt.Sprintf("spec.tools[%d].name", max(i, 0)), "is not served: "+hidden.Reason))
	}
	for name, finding := range findings.Tenants {
		if finding.Message != "" {
			problems = append(problems, tenantProblem(s.resources[Key{KindTenant, input.Server.Namespace, name}], server, finding))
		}
	}
	return bound, slices.DeleteFunc(problems, func(problem Problem) bool {
		return server.refusedAt(problem) || s.partial && problem.Severity == Warning && strings.Contains(problem.Message, absent)
	})
}

// severityOf only warns of what other files, or the cluster, may hold.
func (s *Set) severityOf(finding compile.Finding) (severity Severity, told bool) {
	switch {
	case finding.Reason == v1alpha1.ReasonInvalidSpec: // Compile has told it
		return Error, false
	case finding.Reason == v1alpha1.ReasonDefaultTenantMissing && s.partial:
		return Error, false
	case finding.Reason == v1alpha1.ReasonDefaultTenantMissing && len(s.All(KindTenant)) == 0, strings.Contains(finding.Message, absent):
		return Warning, true
	}
	return Error, true
}

func tenantProblem(tenant, server *Resource, finding compile.TenantFinding) Problem {
	message := fmt.Sprintf("on McpServer %s, %s", server.Name, finding.Message)
	switch {
	case finding.Reason == v1alpha1.ReasonDuplicateID:
		return tenant.Problem(Error, "spec.id", message)
	case strings.Count(finding.Message, absent) == len(finding.MissingValues):
		return tenant.Problem(Warning, "spec.values", message)
	}
	return tenant.Problem(Error, "spec.values", message)
}

func checkSnapshot(server *Resource, bound *snapshot.Snapshot) Problems {
	packed, err := bound.Encode()
	if err == nil && len(packed) > render.SnapshotLimit {
		err = fmt.Errorf("its tools, tenants and values take %d KiB compressed, and a Secret holds %d; split the tenants among several McpServers", len(packed)>>10, render.SnapshotLimit>>10)
	}
	if err != nil {
		return Problems{server.Problem(Error, "spec", err.Error())}
	}
	return nil
}

func claimAddress(holders map[string]*Resource, resource *Resource, server *v1alpha1.McpServer) Problems {
	address, field := render.PublicAddress(server), "spec.ingress"
	if server.Spec.HTTPRoute != nil {
		field = "spec.httpRoute"
	}
	if holder := holders[address]; holder != nil && address != "" {
		return Problems{resource.Problem(Error, field, fmt.Sprintf("McpServer %s has the address %s too; give each its own path", holder.Name, address))}
	}
	holders[address] = resource
	return nil
}
