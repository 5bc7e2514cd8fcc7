package controller

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/seal"
)

const (
	// stagedAnnotation, on the key ring's Secret, is the rotation for which its last key waits to seal.
	// The Secret's RotateKeysAnnotation and RevokeKeysAnnotation are the last requests that were carried out.
	stagedAnnotation = "evamcp.dev/staged-for"
	// sessionLifetime is how long a session may go on after its key has stopped sealing.
	sessionLifetime = 30 * 24 * time.Hour
)

// keyRing is the key ring, and how far the user's requests have got.
type keyRing struct {
	keys                        seal.Keys
	stagedFor, rotated, revoked string
}

// ensureKeys leaves p.keys empty only if the server has no usable key ring anywhere.
func (p *pass) ensureKeys(ctx context.Context) error {
	if p.previous != nil {
		p.keys = p.previous.snapshot.Keys
	}
	current, err := p.readSecret(ctx, render.KeysName(p.server))
	if err != nil {
		return p.absorb(err)
	}
	ring, news, err := p.recoverKeys(current)
	if err != nil {
		return p.absorb(err)
	}
	if news == nil {
		news = p.advanceKeys(&ring, time.Now())
	}
	encoded, err := ring.keys.Encode()
	if err != nil {
		return err
	}
	// Files outlive the last tool that uses them, so keys that were once kept stay kept.
	kept := p.candidates[0].program.Files != nil || current != nil && len(current.OwnerReferences) == 0
	wanted := render.KeysSecret(p.server, encoded, kept)
	wanted.Annotations = overlay(wanted.Annotations, map[string]string{
		stagedAnnotation: ring.stagedFor, v1alpha1.RotateKeysAnnotation: ring.rotated, v1alpha1.RevokeKeysAnnotation: ring.revoked,
	})
	if err := p.writeSecret(ctx, current, wanted); err != nil {
		return p.absorb(err)
	}
	p.keys = ring.keys
	p.status.Keys = &v1alpha1.KeysStatus{
		Created: metav1.NewTime(ring.keys[0].Created), Count: int32(len(ring.keys)), Rotation: ring.rotated, Revocation: ring.revoked,
	}
	if ring.stagedFor != "" {
		p.note(progressing("a new key is staged, and seals once every pod has it"))
		p.retryWithin(recheckInterval)
	}
	if news != nil {
		p.event(ctx, news.kind, news.reason, news.message)
		if news.reason == reasonKeysRegenerated {
			keysRegenerated.Inc()
		}
	}
	return nil
}

// keyNews is an event to record once the key ring is stored.
type keyNews struct{ kind, reason, message string }

const reasonKeysRegenerated = "KeysRegenerated"

// recoverKeys reads the ring from its Secret, or else from the snapshot, or else makes one.
func (p *pass) recoverKeys(secret *corev1.Secret) (keyRing, *keyNews, error) {
	name, requests := render.KeysName(p.server), p.server.Annotations
	var damage error
	if secret != nil {
		ring := keyRing{
			stagedFor: secret.Annotations[stagedAnnotation],
			rotated:   secret.Annotations[v1alpha1.RotateKeysAnnotation], revoked: secret.Annotations[v1alpha1.RevokeKeysAnnotation],
		}
		if ring.keys, damage = seal.DecodeKeys(secret.Data[render.KeysKey]); damage == nil {
			return ring, nil, nil
		}
	}
	ring := keyRing{keys: p.keys, rotated: requests[v1alpha1.RotateKeysAnnotation], revoked: requests[v1alpha1.RevokeKeysAnnotation]}
	switch {
	case len(ring.keys) > 0:
		if p.status.Keys != nil {
			ring.rotated, ring.revoked = p.status.Keys.Rotation, p.status.Keys.Revocation
		}
		return ring, &keyNews{corev1.EventTypeWarning, "KeysRestored", "Secret " + name + " was missing or damaged, and was restored from the " +
			"snapshot, so sessions and links keep working; to replace the keys, set the annotation " + v1alpha1.RevokeKeysAnnotation}, nil
	case damage != nil:
		return ring, nil, stalled(v1alpha1.ReasonKeysDamaged, "Secret %s: %v, or delete the Secret to get new keys, which ends every session and link", name, damage)
	}
	if ring.keys = (seal.Keys{seal.NewKey(time.Now())}); p.status.Keys == nil {
		return ring, nil, nil
	}
	return ring, &keyNews{corev1.EventTypeWarning, reasonKeysRegenerated, "Secret " + name + " and the snapshot were both lost, so the server has " +
		"new keys, and every earlier session and link is refused; restore the Secret from a backup to get them back"}, nil
}

// advanceKeys takes the next step that is due. A new key first only opens, and seals once every pod has it.
func (p *pass) advanceKeys(ring *keyRing, now time.Time) *keyNews {
	rotate, revoke := p.server.Annotations[v1alpha1.RotateKeysAnnotation], p.server.Annotations[v1alpha1.RevokeKeysAnnotation]
	last := len(ring.keys) - 1
	switch {
	case revoke != "" && revoke != ring.revoked:
		*ring = keyRing{keys: seal.Keys{seal.NewKey(now)}, rotated: rotate, revoked: revoke}
		return &keyNews{corev1.EventTypeNormal, "KeysRevoked", "the key ring was replaced as asked; every earlier session and link is refused"}
	case ring.stagedFor != "" && p.everyPodHas(ring.keys[last]):
		staged := seal.Key{Secret: ring.keys[last].Secret, Created: now.UTC().Truncate(time.Second)}
		ring.keys, ring.rotated, ring.stagedFor = append(seal.Keys{staged}, ring.keys[:last]...), ring.stagedFor, ""
		return &keyNews{corev1.EventTypeNormal, "KeysRotated", "a new key seals; the earlier ones keep opening sessions and links until those have expired"}
	case ring.stagedFor != "":
	case rotate != "" && rotate != ring.rotated:
		ring.keys, ring.stagedFor = append(ring.keys, seal.NewKey(now)), rotate
	default:
		ring.keys = unexpired(ring.keys, now.Add(-p.candidates[0].keyRetention()))
	}
	return nil
}

func (p *pass) everyPodHas(key seal.Key) bool {
	same := func(other seal.Key) bool { return slices.Equal(other.Secret, key.Secret) }
	if p.previous == nil || !slices.ContainsFunc(p.previous.snapshot.Keys, same) {
		return false
	}
	return !slices.ContainsFunc(p.pods, func(pod corev1.Pod) bool {
		// A pod with no node has mounted nothing yet, and one past its grace period is gone in all but name.
		absent := pod.Spec.NodeName == "" || pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(time.Now())
		return !absent && p.state.replicas.get(&pod).report.Hash != p.previous.hash
	})
}

// unexpired drops the keys that stopped sealing before a time. Each stopped when the one before it in the ring began.
func unexpired(keys seal.Keys, before time.Time) seal.Keys {
	if i := slices.IndexFunc(keys, func(key seal.Key) bool { return key.Created.Before(before) }); i >= 0 {
		return keys[:i+1]
	}
	return keys
}

// keyRetention outlasts any link or job that a key may have sealed.
func (r *revision) keyRetention() time.Duration {
	const longest = 10 * 365 * 24 * time.Hour // keeps the sum from overflowing
	var job time.Duration
	for _, tool := range r.program.Tools {
		if tool.Job != nil {
			job = max(job, min(tool.Timeout, longest/100)*time.Duration(tool.Job.Retries+1))
		}
	}
	return sessionLifetime + min(r.server.Spec.EffectiveFiles().TTL.Duration, longest) + job
}
