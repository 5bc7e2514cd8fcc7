package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Pod adjusts the pods that the operator makes.
type Pod struct {
	// Labels are added to the pods. The operator's own labels win.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are added to the pods.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
	// Resources are the main container's requests and limits, as in a Pod. Child processes share them.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
	// Env sets variables of the main container, as in a Pod. Sandboxed child processes do not inherit
	// those that come from Secrets.
	// +optional
	// +listType=map
	// +listMapKey=name
	Env []corev1.EnvVar `json:"env,omitempty"`
	// NodeSelector picks nodes by label, as in a Pod.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations admit tainted nodes, as in a Pod.
	// +optional
	// +listType=atomic
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Affinity places the pods, as in a Pod. With a ReadWriteOnce volume, the operator adds a rule that
	// keeps a server's replicas on one node.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`
	// TopologySpreadConstraints spread the pods, as in a Pod. By default a server's replicas prefer
	// different nodes, unless a ReadWriteOnce volume keeps them together.
	// +optional
	// +listType=atomic
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
	// ImagePullSecrets name registry credentials, as in a Pod. They are added to the operator's defaults.
	// +optional
	// +listType=map
	// +listMapKey=name
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	// ImagePullPolicy applies to every container, as in a Pod.
	// +optional
	// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	// PriorityClassName sets the priority, as in a Pod.
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// ServiceAccountName names an existing ServiceAccount to run as, for a cloud's ambient credentials.
	// By default the pods have no right to read anything but their own jobs.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// SecurityContext is the pod's, as in a Pod. What it leaves unset keeps the operator's default:
	// user and group 65532, not root, and the runtime's default seccomp profile.
	// +optional
	SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitempty"`
	// Volumes are further volumes, as in a Pod. The Secrets that the operator generates cannot be named.
	// +optional
	// +listType=map
	// +listMapKey=name
	Volumes []corev1.Volume `json:"volumes,omitempty"`
	// VolumeMounts mount them in the main container, as in a Pod. Sandboxed child processes cannot read
	// those that hold Secrets.
	// +optional
	// +listType=map
	// +listMapKey=mountPath
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitempty"`
}

// JobPod adjusts the pod of a job.
type JobPod struct {
	Pod `json:",inline"`
	// RuntimeClassName picks a container runtime, such as one for GPUs, as in a Pod.
	// +optional
	RuntimeClassName *string `json:"runtimeClassName,omitempty"`
}
