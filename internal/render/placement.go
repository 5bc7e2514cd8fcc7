package render

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
)

// volume is the volume that the pods mount, if any.
func (in Input) volume() *v1alpha1.Volume {
	if in.Program.Files == nil && in.Claim == nil && !in.namesVolume() {
		return nil
	}
	volume := in.Server.Spec.EffectiveFiles().Volume
	if volume != nil && !in.namesVolume() && in.Claim != nil {
		volume.AccessMode = in.Claim.Spec.AccessModes[0] // it cannot change, and the spec does not ask it to
	}
	return volume
}

func (in Input) namesVolume() bool {
	return in.Server.Spec.Files != nil && in.Server.Spec.Files.Volume != nil
}

func (in Input) claim() []client.Object {
	volume := in.volume()
	if volume == nil || volume.ClaimName != "" {
		return nil
	}
	size, class := volume.Size, volume.StorageClassName
	if in.Claim != nil {
		class = cmp.Or(class, in.Claim.Spec.StorageClassName)
		if claimed := in.Claim.Spec.Resources.Requests.Storage(); claimed.Cmp(*size) > 0 || !in.namesVolume() {
			size = claimed
		}
	}
	return []client.Object{&corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"},
		ObjectMeta: keptMeta(in.Server, ClaimName(in.Server)),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{volume.AccessMode},
			StorageClassName: class,
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *size}},
		},
	}}
}

// Pinned reports whether a ReadWriteOnce volume keeps all of the server's pods on one node.
func (in Input) Pinned() bool {
	volume := in.volume()
	return volume != nil && volume.AccessMode == corev1.ReadWriteOnce
}

// place keeps pinned pods together, so that a rollout can overlap, and spreads any others.
func (in Input) place(pod *corev1.PodSpec) {
	if in.Pinned() {
		pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
		together := cmp.Or(pod.Affinity.PodAffinity, &corev1.PodAffinity{})
		together.RequiredDuringSchedulingIgnoredDuringExecution = append(together.RequiredDuringSchedulingIgnoredDuringExecution,
			corev1.PodAffinityTerm{LabelSelector: serverSelector(in.Server), TopologyKey: corev1.LabelHostname})
		pod.Affinity.PodAffinity = together
		return
	}
	// Not by zone as well: the scheduler does not spread over nodes that lack a label of any constraint.
	if len(pod.TopologySpreadConstraints) == 0 {
		pod.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: serverSelector(in.Server), MatchLabelKeys: []string{appsv1.DefaultDeploymentUniqueLabelKey},
		}}
	}
}

// budget leaves out a pinned server: its replacement pod can start only on the node that is being
// drained, so a budget would block the drain for good.
func (in Input) budget() []client.Object {
	if Replicas(in.Server) < 2 || in.Pinned() {
		return nil
	}
	return []client.Object{&policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: Meta(in.Server, in.Server.Name, ComponentServer),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   serverSelector(in.Server),
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}}
}
