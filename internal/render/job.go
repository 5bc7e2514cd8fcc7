package render

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/job"
)

const (
	// JobLabel holds the McpJob's name, and TenantUIDLabel its tenant's UID, on a job's objects and pods.
	JobLabel       = "evamcp.dev/job"
	TenantUIDLabel = "evamcp.dev/tenant-uid"
	// WorkerContainer is the main container of a job's pod.
	WorkerContainer = "worker"

	assignmentVolume = volumePrefix + "assignment"
	assignmentDir    = "/var/run/evamcp/job"
	assignmentKey    = "assignment.json"

	// deadlineSlack is what a pod gets beyond the tool's timeout, for its image, its files and a
	// runtime that is away. The worker enforces the timeout itself; this is for one that hangs.
	deadlineSlack = 6 * time.Hour
)

// Job is the batch Job of a McpJob, suspended. All that it runs comes from the server's own tool.
func (s Settings) Job(server *v1alpha1.McpServer, tool *v1alpha1.Tool, owner *v1alpha1.McpJob) *batchv1.Job {
	settings := jobPod(server, tool.Job)
	template := s.PodTemplate(server, ComponentJob, settings, cmp.Or(tool.Job.Image, server.Spec.Image), corev1.Container{
		Name: WorkerContainer,
		Args: []string{job.WorkerCommand, assignmentDir + "/" + assignmentKey, corev1.TerminationMessagePathDefault},
	})
	meta := jobMeta(server, owner)
	template.Labels = merged(template.Labels, meta.Labels)
	pod := &template.Spec
	pod.RestartPolicy, pod.RuntimeClassName = corev1.RestartPolicyNever, tool.Job.Pod.RuntimeClassName
	pod.ActiveDeadlineSeconds = new(int64(min(tool.EffectiveTimeout().Seconds()+deadlineSlack.Seconds(), 1<<31-1)))
	Mount(pod, corev1.VolumeMount{Name: assignmentVolume, MountPath: assignmentDir, ReadOnly: true},
		corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: owner.Name}})

	spec := batchv1.JobSpec{
		Template: template,
		Suspend:  new(true),
		// The runtime counts the program's own failures, and the operator stops the Job after the last one.
		// A podFailurePolicy could, but under one, a pod on a node that is lost is never replaced.
		BackoffLimit: new(*cmp.Or(tool.Job.Retries, new(int32)) + job.MaxInterruptions),
	}
	meta.Annotations = map[string]string{TemplateAnnotation: Digest(spec)}
	return &batchv1.Job{TypeMeta: metav1.TypeMeta{APIVersion: batchv1.SchemeGroupVersion.String(), Kind: "Job"}, ObjectMeta: meta, Spec: spec}
}

// jobPod is job.pod, with what it takes to pull the server's images.
func jobPod(server *v1alpha1.McpServer, spec *v1alpha1.Job) *v1alpha1.Pod {
	pod := spec.Pod.Pod.DeepCopy()
	pod.ImagePullPolicy = cmp.Or(pod.ImagePullPolicy, server.Spec.Pod.ImagePullPolicy)
	for _, secret := range server.Spec.Pod.ImagePullSecrets {
		if !slices.Contains(pod.ImagePullSecrets, secret) {
			pod.ImagePullSecrets = append(pod.ImagePullSecrets, secret)
		}
	}
	return pod
}

// JobSecret holds a worker's assignment: its token, and the values of its one tenant.
func JobSecret(server *v1alpha1.McpServer, tool *v1alpha1.Tool, owner *v1alpha1.McpJob, assignment job.Assignment) *corev1.Secret {
	for _, variable := range tool.Job.Pod.Env {
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			assignment.SecretVariables = append(assignment.SecretVariables, variable.Name)
		}
	}
	contents, _ := json.Marshal(assignment) // its raw JSON came from the API server
	return secret(jobMeta(server, owner), assignmentKey, contents)
}

func jobMeta(server *v1alpha1.McpServer, owner *v1alpha1.McpJob) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: owner.Name, Namespace: owner.Namespace,
		Labels:          merged(Labels(server, ComponentJob), map[string]string{JobLabel: owner.Name, TenantUIDLabel: owner.Spec.TenantUID}),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, v1alpha1.GroupVersion.WithKind("McpJob"))},
	}
}
