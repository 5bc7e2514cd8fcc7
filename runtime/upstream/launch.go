package upstream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/backend"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/upstream/client"
	"evamcp.dev/operator/runtime/upstream/pool"
	"evamcp.dev/operator/runtime/upstream/workdir"
	"evamcp.dev/operator/runtime/wire"
)

func (inst *instance) openProcess(options client.Options, cleanUp *cleanUp) (*client.Conn, error) {
	r := inst.upstream.relay
	spec, err := inst.processSpec()
	if err != nil {
		return nil, err
	}
	place, err := r.pool.Admit(inst.life, inst, pool.Claim{
		Upstream: inst.plan.Name, Tenant: inst.tenant.UID, MaxProcesses: inst.plan.MaxProcesses, Rivals: len(r.Tenants.Current().All()) > 1,
	})
	if err != nil {
		return nil, err
	}
	cleanUp.add(place.Leave)
	if spec.Dir, err = r.Sandbox.NewDir(); err != nil {
		return nil, err
	}
	cleanUp.add(spec.Dir.Discard)
	process, err := r.Sandbox.Start(spec)
	if err != nil {
		return nil, err
	}
	inst.process.Store(process)
	cleanUp.add(func() { process.Stop(exitWait) })
	conn, err := client.OpenStdio(inst.life, process.Stdin, process.Stdout, options)
	if err != nil {
		return nil, err
	}
	cleanUp.add(conn.Close)
	place.Started()
	inst.files = workdir.New(spec.Dir, r.Links)
	return conn, nil
}

func (inst *instance) processSpec() (sandbox.Spec, error) {
	spec := sandbox.Spec{Unconfined: inst.plan.unconfined, Mask: inst.tenant.Mask, OnStderr: func(line string) { inst.logLine("stderr", line) }}
	scope := &expr.Scope{Tenant: inst.tenant}
	for _, template := range inst.plan.command {
		word, present, err := template.Optional(scope)
		if err != nil {
			return spec, err
		}
		if _, literal := template.Constant(); literal {
			word = locateScript(word)
		}
		if present {
			spec.Args = append(spec.Args, withoutLineEnd(word))
		}
	}
	for i, template := range inst.plan.env {
		value, present, err := template.Optional(scope)
		if err != nil {
			return spec, err
		}
		if present {
			spec.Env = append(spec.Env, inst.plan.Stdio.Env[i].Name+"="+withoutLineEnd(value))
		}
	}
	if inst.tenant.ID != "" { // a server without tenants names none (rule T3)
		spec.Env = append(spec.Env, wire.EnvTenant+"="+inst.tenant.ID, wire.EnvTenants+"="+inst.allowed)
	}
	return spec, nil
}

// locateScript lets "python server.py" mean what it does in the image, though the child starts in a new directory.
func locateScript(word string) string {
	if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && strings.ContainsAny(word, "./") {
		if absolute, err := filepath.Abs(word); err == nil {
			return absolute
		}
	}
	return word
}

// withoutLineEnd drops the line break that ends a token read from a file. Text of several lines, such as PEM, keeps it.
func withoutLineEnd(value string) string {
	if line := strings.TrimRight(value, "\r\n"); line != "" && !strings.Contains(line, "\n") {
		return line
	}
	return value
}

func (inst *instance) openSession(options client.Options, cleanUp *cleanUp) (*client.Conn, error) {
	target, err := inst.plan.endpoint.For(inst.tenant)
	if err != nil {
		return nil, err
	}
	inst.mask, inst.reseal = target.Mask, inst.resealer(target)
	header := http.Header{wire.HeaderLinkBase: {target.URL.Scheme + "://" + target.URL.Host}}
	if inst.tenant.ID != "" {
		header.Set(wire.HeaderTenant, inst.tenant.ID)
		header.Set(wire.HeaderTenants, inst.allowed)
	}
	conn, err := client.OpenHTTP(inst.life, client.Endpoint{URL: target.URL, Transport: target, Owns: target.Owns, Header: header}, options)
	if err != nil {
		return nil, err
	}
	cleanUp.add(conn.Close)
	return conn, inst.checkExposure()
}

// checkExposure refuses a container that other pods could reach, and so name any tenant to.
func (inst *instance) checkExposure() error {
	container := inst.plan.Container
	podAddress, _, err := net.SplitHostPort(inst.upstream.relay.Self)
	if container == nil || container.TrustNetworkPolicy || err != nil {
		return nil
	}
	dialer := net.Dialer{Timeout: time.Second}
	conn, err := dialer.DialContext(inst.life, "tcp", net.JoinHostPort(podAddress, strconv.Itoa(container.Port)))
	if err != nil {
		return context.Cause(inst.life)
	}
	conn.Close()
	return fmt.Errorf("its port %d answers on the pod's address, where any pod could pose as any tenant; have it listen on 127.0.0.1 only, "+
		"or set container.trustNetworkPolicy if the cluster enforces NetworkPolicies", container.Port)
}

// resealer returns what replaces the links that an upstream makes to itself (rule S17).
func (inst *instance) resealer(target *backend.Client) func(*source.Caller, string, bool) string {
	r, remote := inst.upstream.relay, link.Remote{Upstream: inst.plan.Name}
	if inst.plan.Container != nil {
		remote.Home = r.Self
	}
	return func(caller *source.Caller, address string, upload bool) string {
		if parsed, err := url.Parse(address); err != nil || !isLinkOf(target, parsed) {
			return address
		}
		remote, direction := remote, link.Downloading
		if remote.URL = address; upload {
			direction = link.Uploading
		}
		return r.Links.Reseal(caller.Primary, caller.LinkBase, direction, remote)
	}
}

// isLinkOf leaves out the MCP endpoint itself: a result may echo the model, and a link there would go around the policy.
func isLinkOf(target *backend.Client, address *url.URL) bool {
	return target.Owns(address) && !strings.EqualFold(path.Clean("/"+address.Path), path.Clean("/"+target.URL.Path))
}

// Resolve is a link.Resolver. It adds no credentials: the upstream's link is its own, and
// a link that a result merely echoes must not reach the rest of the service as the tenant.
func (r *Relay) Resolve(_ context.Context, t *tenant.Tenant, name string, address *url.URL) (http.RoundTripper, error) {
	if u := r.named(name); u != nil && u.plan().endpoint != nil {
		if target, err := u.plan().endpoint.For(t); err == nil && isLinkOf(target, address) {
			return target.Anonymous(), nil
		}
	}
	return nil, errors.New("the upstream that made this link has moved or is gone; call the tool again for a new link")
}
