package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
)

// objectID names an object within a server's namespace.
type objectID struct{ kind, name string }

func (id objectID) String() string { return id.kind + " " + id.name }

// appliedMark is what we last applied, and what the object then was. While both hold, there is nothing to write.
type appliedMark struct{ wanted, observed string }

// applyObjects stops at the first object that fails, as those after it rely on it: a Deployment must not
// start a container upstream without its NetworkPolicy, nor an Ingress lead to someone else's Service.
func (p *pass) applyObjects(ctx context.Context) error {
	if p.serving.unchecked {
		return nil
	}
	input, err := p.renderInput(ctx)
	if err != nil {
		return err
	}
	objects := render.Objects(input)
	routable, err := p.checkRoute(ctx)
	if err != nil {
		return err
	}
	if !routable {
		objects = slices.DeleteFunc(objects, isRoute)
	}
	// A route that is no longer wanted goes whatever else fails.
	if err := p.prune(ctx, objects, p.routeKinds()...); err != nil {
		return err
	}
	for _, object := range objects {
		if err := p.apply(ctx, object); err != nil {
			return err
		}
	}
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }
	own := named(p.server.Name)
	optional := []client.Object{
		&networkingv1.NetworkPolicy{ObjectMeta: own}, &policyv1.PodDisruptionBudget{ObjectMeta: own},
		&rbacv1.RoleBinding{ObjectMeta: own}, &rbacv1.Role{ObjectMeta: own}, &corev1.ServiceAccount{ObjectMeta: own},
		secretMetadata(render.CABundleName(p.server)),
	}
	if !render.GeneratesToken(p.serving.server) {
		optional = append(optional, secretMetadata((&v1alpha1.McpServer{ObjectMeta: own}).TokenSecret().Name))
	}
	return p.prune(ctx, objects, optional...)
}

func (p *pass) renderInput(ctx context.Context) (render.Input, error) {
	input := render.Input{
		Settings: p.settings, Server: p.serving.server, Program: p.serving.program,
		ContainersRunning: slices.ContainsFunc(p.pods, func(pod corev1.Pod) bool { return render.RunsContainerUpstream(&pod) }),
	}
	claim := new(corev1.PersistentVolumeClaim)
	err := p.cache.Get(ctx, client.ObjectKey{Namespace: p.server.Namespace, Name: render.ClaimName(p.server)}, claim)
	if err == nil && claim.DeletionTimestamp == nil && p.owns(claim) {
		input.Claim = claim
	}
	p.pinned = input.Pinned()
	return input, client.IgnoreNotFound(err)
}

func secretMetadata(name string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: secretKind}, ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// owns is true of what we made for this server, and of what we made for an earlier one of its name.
func (p *pass) owns(object metav1.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner != nil && owner.UID == p.server.UID {
		return true
	}
	return render.IsGenerated(object) && object.GetLabels()[render.InstanceLabel] == p.server.Name &&
		(owner == nil || owner.Kind == "McpServer" && owner.Name == p.server.Name)
}

func notOurs(id objectID) *problem {
	next := "delete it, or give the McpServer another name"
	if id.kind == secretKind && strings.HasSuffix(id.name, "-token") {
		next = "name it in spec.auth.tokenSecretRef to use its tokens, or " + next
	}
	return unwatched(v1alpha1.ReasonObjectConflict, "%s exists and does not belong to this McpServer, so it is left alone; %s", id, next)
}

func (p *pass) apply(ctx context.Context, wanted client.Object) error {
	id := objectID{wanted.GetObjectKind().GroupVersionKind().Kind, wanted.GetName()}
	current, err := p.readObject(ctx, wanted)
	if err != nil {
		return fmt.Errorf("read %s: %w", id, err)
	}
	if current != nil && !p.owns(current) {
		return notOurs(id)
	}
	digest := render.Digest(wanted)
	if current == nil || p.state.applied[id] != (appliedMark{digest, fingerprint(current)}) {
		if current, err = p.serverSideApply(ctx, wanted); err != nil {
			return writeError(err, id)
		}
		p.state.applied[id] = appliedMark{digest, fingerprint(current)}
	}
	switch current := current.(type) {
	case *appsv1.Deployment:
		p.deployment = current
	case *gatewayv1.HTTPRoute:
		p.checkAccepted(current)
	}
	return nil
}

// readObject returns the object as it is, or nil. The cache has only objects with our label.
func (p *pass) readObject(ctx context.Context, wanted client.Object) (client.Object, error) {
	current, err := p.emptyLike(wanted)
	if err != nil {
		return nil, err
	}
	if _, isSecret := wanted.(*corev1.Secret); isSecret {
		current = secretMetadata(wanted.GetName())
	}
	key := client.ObjectKeyFromObject(wanted)
	if err = p.cache.Get(ctx, key, current); apierrors.IsNotFound(err) {
		err = p.live.Get(ctx, key, current)
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return current, nil
}

func (p *pass) emptyLike(object client.Object) (client.Object, error) {
	made, err := p.client.Scheme().New(object.GetObjectKind().GroupVersionKind())
	empty, _ := made.(client.Object)
	return empty, err
}

func (p *pass) serverSideApply(ctx context.Context, wanted client.Object) (client.Object, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(wanted)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	applied := &unstructured.Unstructured{Object: fields}
	if err := p.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.ForceOwnership); err != nil {
		return nil, err
	}
	result, err := p.emptyLike(wanted)
	if err != nil {
		return nil, err
	}
	return result, runtime.DefaultUnstructuredConverter.FromUnstructured(applied.Object, result)
}

// fingerprint changes when anything changes that we may have applied. Where it can, it ignores the status.
func fingerprint(object client.Object) string {
	if object.GetGeneration() == 0 {
		return object.GetResourceVersion()
	}
	return render.Digest(metav1.ObjectMeta{
		UID: object.GetUID(), Generation: object.GetGeneration(),
		Labels: object.GetLabels(), Annotations: object.GetAnnotations(), OwnerReferences: object.GetOwnerReferences(),
	})
}

// prune deletes each of the candidates, named but empty objects, that is ours and is not wanted.
func (p *pass) prune(ctx context.Context, wanted []client.Object, candidates ...client.Object) error {
	var failures []error
	for _, candidate := range candidates {
		kind, err := p.client.GroupVersionKindFor(candidate)
		if err != nil {
			return err
		}
		id := objectID{kind.Kind, candidate.GetName()}
		if slices.ContainsFunc(wanted, func(object client.Object) bool {
			return object.GetObjectKind().GroupVersionKind() == kind && object.GetName() == id.name
		}) {
			continue
		}
		err = p.cache.Get(ctx, client.ObjectKey{Namespace: p.server.Namespace, Name: id.name}, candidate)
		if err == nil && p.owns(candidate) && candidate.GetDeletionTimestamp() == nil {
			log.FromContext(ctx).Info("deleting an object that is no longer wanted", "object", id.String())
			err = p.client.Delete(ctx, candidate, client.Preconditions{UID: new(candidate.GetUID())})
		}
		failures = append(failures, writeError(client.IgnoreNotFound(err), id))
	}
	return errors.Join(failures...)
}
