package upstream

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/backend"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/upstream/policy"
	"evamcp.dev/operator/runtime/wire"
)

// plan is the compiled spec of one upstream. It does not change.
type plan struct {
	*snapshot.Upstream
	policy *policy.Policy
	// A stdio upstream has a command and variables, and any other an endpoint.
	command, env []*expr.Text
	endpoint     *backend.Endpoint
	// uses are the values that a connection is made with.
	uses       expr.Uses
	unconfined bool
}

// Check compiles every template of a program's upstreams, and adds their mistakes to the compiler of the spec.
func Check(spec expr.Compiler, program *snapshot.Program) {
	for i := range program.Upstreams {
		compile(spec.At("upstreams").Index(i), &program.Upstreams[i])
	}
}

func compile(c expr.Compiler, spec *snapshot.Upstream) *plan {
	p := &plan{Upstream: spec}
	switch {
	case spec.Stdio != nil:
		p.compileStdio(c.At("stdio"))
	case spec.Remote != nil:
		p.endpoint = backend.Compile(c.At("remote"), spec.Remote, "url")
		checkHeaders(c.At("remote.headers"), spec.Remote.Headers)
	case spec.Container != nil:
		address := fmt.Sprintf("http://127.0.0.1:%d%s", spec.Container.Port, strings.ReplaceAll(spec.Container.Path, "${", "$${"))
		p.endpoint = backend.Compile(c.At("container"), &snapshot.Endpoint{URL: address, Headers: spec.Container.Headers}, "path")
		checkHeaders(c.At("container.headers"), spec.Container.Headers)
	default:
		c.Problemf("", "set one of stdio, remote and container")
	}
	p.uses = c.Uses()
	p.policy = policy.Compile(c, spec)
	return p
}

func (p *plan) compileStdio(c expr.Compiler) {
	for i, word := range p.Stdio.Command {
		p.command = append(p.command, c.At("command").Index(i).Text("", word))
	}
	for i, variable := range p.Stdio.Env {
		if variable.Name == wire.EnvTenant || variable.Name == wire.EnvTenants {
			c.At("env").Index(i).Problemf("name", "the runtime sets %s itself; remove it", variable.Name)
		}
		p.env = append(p.env, c.At("env").Index(i).Text("value", variable.Value))
	}
}

func checkHeaders(c expr.Compiler, headers map[string]snapshot.Template) {
	for _, own := range []string{
		wire.HeaderTenant, wire.HeaderTenants, wire.HeaderLinkBase, wire.HeaderSession, wire.HeaderRevision, "Accept", "Content-Type",
	} {
		for name := range headers {
			if strings.EqualFold(name, own) {
				c.Key(name).Problemf("", "the runtime sets this header itself; remove it")
			}
		}
	}
}

// connectsLike reports whether a connection made by one plan is still good under the other.
func (p *plan) connectsLike(other *plan) bool {
	return p.SharedByTenant == other.SharedByTenant && p.Timeout == other.Timeout && p.unconfined == other.unconfined &&
		reflect.DeepEqual(p.Stdio, other.Stdio) && reflect.DeepEqual(p.Remote, other.Remote) && reflect.DeepEqual(p.Container, other.Container)
}

// connectsAlike reports whether two versions of a tenant agree on all that a connection is made with.
func (p *plan) connectsAlike(a, b *tenant.Tenant) bool {
	same := func(uses []snapshot.ValueUse, a, b snapshot.Values) bool {
		for _, use := range uses {
			old, had := a[use.Name]
			if next, has := b[use.Name]; old != next || had != has {
				return false
			}
		}
		return true
	}
	return same(p.uses.TenantValues, a.Values, b.Values) && same(p.uses.ServerValues, a.ServerValues, b.ServerValues) &&
		(a.Name == b.Name || !p.mayUseName())
}

// mayUseName errs on the side of yes: no list of uses holds a tenant's display name.
func (p *plan) mayUseName() bool {
	return strings.Contains(fmt.Sprint(p.Stdio, p.Remote, p.Container), "tenant.name")
}

// startTimeout is how long a process gets to start and answer the handshake. An interpreter
// needs some seconds however short calls are, and a package runner may download first.
func (p *plan) startTimeout() time.Duration {
	if p.Stdio == nil {
		return min(p.Timeout, 30*time.Second)
	}
	return min(max(p.Timeout, 10*time.Second), 2*time.Minute)
}
