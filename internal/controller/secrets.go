package controller

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
)

// readSecret returns one of the Secrets that we generate for the server, or nil if it does not exist.
// It never trusts the cache for an absence, which would have us generate a second token or key ring.
func (p *pass) readSecret(ctx context.Context, name string) (*corev1.Secret, error) {
	key := client.ObjectKey{Namespace: p.server.Namespace, Name: name}
	cached, err := metadata(ctx, p.cache, sourceKey{secretKind, key})
	if err != nil {
		return nil, err
	}
	if known := p.state.secrets[name]; known != nil && cached != nil && known.ResourceVersion == cached.ResourceVersion {
		return known, nil
	}
	delete(p.state.secrets, name)
	secret := new(corev1.Secret)
	switch err := p.live.Get(ctx, key, secret); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read Secret %s: %w", name, err)
	case !p.owns(secret):
		return nil, notOurs(objectID{secretKind, name})
	}
	p.state.secrets[name] = secret
	return secret, nil
}

// writeSecret makes a Secret as wanted. Unlike an apply, it fails if the Secret has changed since it was read.
func (p *pass) writeSecret(ctx context.Context, current, wanted *corev1.Secret) error {
	var err error
	if current == nil {
		err = p.client.Create(ctx, wanted)
	} else {
		next := current.DeepCopy()
		next.Labels, next.Annotations = overlay(next.Labels, wanted.Labels), overlay(next.Annotations, wanted.Annotations)
		next.Data, next.OwnerReferences = overlay(next.Data, wanted.Data), wanted.OwnerReferences
		if equality.Semantic.DeepEqual(next.ObjectMeta, current.ObjectMeta) && maps.EqualFunc(next.Data, current.Data, bytes.Equal) {
			return nil
		}
		wanted, err = next, p.client.Update(ctx, next)
	}
	if err == nil {
		p.state.secrets[wanted.Name] = wanted
	}
	return writeError(err, objectID{secretKind, wanted.Name})
}

func overlay[V any](base, over map[string]V) map[string]V {
	if base == nil {
		return over
	}
	maps.Copy(base, over)
	return base
}

// ensureToken generates the token once, and leaves the Secret's contents to the user from then on.
func (p *pass) ensureToken(ctx context.Context) error {
	server := p.candidates[0].server
	if !render.GeneratesToken(server) {
		return nil
	}
	name := server.TokenSecret().Name
	current, err := p.readSecret(ctx, name)
	if err != nil {
		return p.absorb(err)
	}
	if current != nil {
		p.token = string(current.Data[v1alpha1.TokenKey])
		return p.absorb(p.writeSecret(ctx, current, render.TokenSecret(server, current.Data[v1alpha1.TokenKey])))
	}
	token := rand.Text()
	if err := p.writeSecret(ctx, nil, render.TokenSecret(server, []byte(token))); err != nil {
		return p.absorb(err)
	}
	if p.token = token; p.previous != nil && len(p.previous.snapshot.Server.Auth.TokenDigests) > 0 {
		p.event(ctx, corev1.EventTypeWarning, "TokenGenerated", "Secret "+name+" was missing, so it has a new token and the earlier ones are refused; give EVA the new one")
	}
	return nil
}
