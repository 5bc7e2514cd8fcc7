package render

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/snapshot"
)

const (
	apiAccessVolume = "evamcp-api-access"
	// podCredentialsDir is where Kubernetes and the clouds' webhooks mount a pod's credentials.
	podCredentialsDir = "/var/run/secrets"
	apiAccessDir      = podCredentialsDir + "/kubernetes.io/serviceaccount"
)

// jobRules are all that a runtime may ever do in the API.
var jobRules = []rbacv1.PolicyRule{{
	APIGroups: []string{v1alpha1.GroupVersion.Group},
	Resources: []string{"mcpjobs"},
	Verbs:     []string{"create", "get", "patch"},
}}

// access is the pods' identity, which has no rights unless the server has job tools.
// Every server has one, so that its first job tool restarts no pod.
func (in Input) access() []client.Object {
	meta := func() metav1.ObjectMeta { return Meta(in.Server, in.Server.Name, ComponentServer) }
	var objects []client.Object
	if in.Server.Spec.Pod.ServiceAccountName == "" {
		objects = append(objects, &corev1.ServiceAccount{
			TypeMeta:                     metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
			ObjectMeta:                   meta(),
			AutomountServiceAccountToken: new(false),
		})
	}
	if !slices.ContainsFunc(in.Program.Tools, func(tool snapshot.Tool) bool { return tool.Job != nil }) {
		return objects
	}
	return append(objects,
		&rbacv1.Role{
			TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "Role"},
			ObjectMeta: meta(),
			Rules:      jobRules,
		},
		&rbacv1.RoleBinding{
			TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "RoleBinding"},
			ObjectMeta: meta(),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: in.Server.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: in.accountName(), Namespace: in.Server.Namespace}},
		})
}

func (in Input) accountName() string {
	return cmp.Or(in.Server.Spec.Pod.ServiceAccountName, in.Server.Name)
}

// apiAccess is what Kubernetes would mount in every container. We mount it in the runtime's alone.
func apiAccess() corev1.VolumeSource {
	return corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: corev1.ServiceAccountTokenKey}},
		{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"},
			Items:                []corev1.KeyToPath{{Key: corev1.ServiceAccountRootCAKey, Path: corev1.ServiceAccountRootCAKey}},
		}},
	}}}
}
