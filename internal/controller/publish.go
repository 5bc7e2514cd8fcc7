package controller

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/snapshot"
)

// readPrevious prefers memory to the Secret, which anyone may have damaged or deleted.
func (p *pass) readPrevious(ctx context.Context) error {
	if p.previous = p.state.published.Load(); p.previous != nil {
		return nil
	}
	secret, err := p.readSecret(ctx, render.SnapshotName(p.server))
	if _, foreign := errors.AsType[*problem](err); foreign {
		return nil // publish reports it
	} else if secret == nil {
		return err
	}
	packed := secret.Data[layout.SnapshotKey]
	if stored, err := snapshot.Decode(packed); err == nil && stored.Server.UID == string(p.server.UID) {
		p.previous = &publication{snapshot: stored, packed: packed, hash: snapshot.Hash(packed)}
	}
	return nil
}

// listTenants lists those that any candidate may select. Candidates that have tenants all have the same selector.
func (p *pass) listTenants(ctx context.Context) error {
	selector := selectorOf(p.candidates[0])
	for _, other := range p.candidates[1:] {
		if (other.server.Spec.Tenants != nil) != (p.candidates[0].server.Spec.Tenants != nil) {
			selector = labels.Everything()
		}
	}
	p.state.selector.Store(&selector)
	if _, selectsAny := selector.Requirements(); !selectsAny {
		return nil
	}
	var tenants v1alpha1.McpTenantList
	err := p.cache.List(ctx, &tenants, client.InNamespace(p.server.Namespace), client.MatchingLabelsSelector{Selector: selector}, client.UnsafeDisableDeepCopy)
	p.tenants = tenants.Items
	return err
}

func selectorOf(r *revision) labels.Selector {
	if selector, err := tenantSelector(&r.server.Spec); err == nil {
		return selector
	}
	return labels.Nothing()
}

// publish stores the best snapshot that fits, and has the pods told of it.
func (p *pass) publish(ctx context.Context) error {
	next, err := p.bestFit(ctx)
	if err != nil {
		return err
	}
	if len(p.keys) == 0 {
		return errBlocked
	}
	current, err := p.readSecret(ctx, render.SnapshotName(p.server))
	if err != nil {
		return err
	}
	if err := p.writeSecret(ctx, current, render.SnapshotSecret(p.server, next.packed)); err != nil {
		return err
	}
	p.published = next
	old := p.state.published.Swap(next)
	written := current == nil || !bytes.Equal(current.Data[layout.SnapshotKey], next.packed)
	for i := range p.pods {
		if pod := &p.pods[i]; written || !p.state.replicas.get(pod).asked {
			p.known.wakeReplica.wake(client.ObjectKeyFromObject(pod))
		}
	}
	if old == nil || old.hash != next.hash || old.server.Generation != next.server.Generation {
		p.known.announce(p.state.key)
	}
	return nil
}

func (p *pass) bestFit(ctx context.Context) (*publication, error) {
	var whole *snapshot.Snapshot
	for i, candidate := range p.candidates {
		var err error
		if whole, p.findings, err = p.bind(ctx, candidate); err != nil {
			return nil, err
		}
		p.serving = candidate
		next, err := p.pack(whole)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			snapshotGauge.With(serverLabels(p.state.key)).Set(float64(len(next.packed)))
		}
		if len(next.packed) <= render.SnapshotLimit {
			return next, nil
		}
		if i == 0 {
			p.note(stalled(v1alpha1.ReasonSnapshotTooLarge, "the tools, tenants and values take %d KiB compressed, and a Secret holds %d KiB; "+
				"shorten the values, or split the tenants among several McpServers; until then, what was served stays in service, "+
				"but for suspended or deleted tenants and withdrawn tokens", len(next.packed)>>10, render.SnapshotLimit>>10))
		}
	}
	return p.firstFit(p.reductions(whole))
}

func (p *pass) bind(ctx context.Context, from *revision) (*snapshot.Snapshot, compile.Findings, error) {
	server := *from.server
	if p.routeTLS && server.Spec.PublicBaseURL == "" {
		server.Spec.PublicBaseURL = "https://" + server.Spec.Address().Host
	}
	input := compile.Input{Server: &server, Program: from.program, Tenants: p.tenants, Lookup: p.lookup, GeneratedToken: p.token, Keys: p.keys}
	for {
		bound, findings := compile.Bind(input)
		if fetched, err := p.lookup.fetchWanted(ctx); !fetched || err != nil {
			return bound, findings, err
		}
	}
}

// pack spares an unchanged snapshot the compression, which is most of the cost of a pass.
func (p *pass) pack(s *snapshot.Snapshot) (*publication, error) {
	if old := p.previous; old != nil && reflect.DeepEqual(old.snapshot, s) {
		return &publication{server: p.serving.server, snapshot: old.snapshot, packed: old.packed, hash: old.hash}, nil
	}
	packed, err := s.Encode()
	return &publication{server: p.serving.server, snapshot: s, packed: packed, hash: snapshot.Hash(packed)}, err
}

// reductions are what to serve in place of a snapshot that is too large, the fullest first.
// Each has today's tokens and keys, and no tenant that is not active today.
func (p *pass) reductions(whole *snapshot.Snapshot) []*snapshot.Snapshot {
	nobody := *whole
	nobody.Tenants = nil
	nothing := nobody
	nothing.Program, nothing.Server.Values = snapshot.Program{}, nil
	if p.previous == nil {
		return []*snapshot.Snapshot{&nobody, &nothing}
	}
	// No new tenants, but the others as they now are.
	known := *whole
	known.Tenants = among(whole.Tenants, p.previous.snapshot.Tenants)
	// The tenants and values as they were.
	frozen := *whole
	frozen.Program, frozen.Server.Values = p.previous.snapshot.Program, p.previous.snapshot.Server.Values
	frozen.Tenants = among(p.previous.snapshot.Tenants, whole.Tenants)
	if packed, err := known.Encode(); err == nil && len(packed) <= render.SnapshotLimit {
		return []*snapshot.Snapshot{&known}
	}
	return []*snapshot.Snapshot{&frozen, &nobody, &nothing}
}

// among returns those of tenants that are also in others.
func among(tenants, others []snapshot.Tenant) []snapshot.Tenant {
	uids := make(map[string]bool, len(others))
	for i := range others {
		uids[others[i].UID] = true
	}
	return slices.DeleteFunc(slices.Clone(tenants), func(tenant snapshot.Tenant) bool { return !uids[tenant.UID] })
}

func (p *pass) firstFit(snapshots []*snapshot.Snapshot) (*publication, error) {
	for _, s := range snapshots {
		if next, err := p.pack(s); err != nil || len(next.packed) <= corev1.MaxSecretSize {
			return next, err
		}
	}
	return nil, stalled(v1alpha1.ReasonSnapshotTooLarge, "the tokens alone do not fit in a Secret; remove lines from Secret %s", p.server.TokenSecret().Name)
}
