package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
)

const (
	// schedulingPatience covers the binding of a volume, during which a pod is unschedulable.
	schedulingPatience = 30 * time.Second
	// startPatience covers the pull of a large image.
	startPatience = 5 * time.Minute
)

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// livePods are in a fixed order, so that a message about the first of them does not change between passes.
func livePods(pods []corev1.Pod) []corev1.Pod {
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return finished(&pod) })
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// checkRollout notes why the Deployment does not have its pods. It speaks only of pods of the current
// template, so that a spec which has been corrected is not blamed for the pods of the one before.
func (p *pass) checkRollout() {
	deployment, status := p.deployment, &p.deployment.Status
	template := deployment.Spec.Template.Annotations[render.TemplateAnnotation]
	for i := range p.pods {
		pod := &p.pods[i]
		if !isReady(pod) && pod.DeletionTimestamp == nil && pod.Annotations[render.TemplateAnnotation] == template {
			p.checkPod(pod)
			return
		}
	}
	observed := status.ObservedGeneration >= deployment.Generation
	for _, condition := range status.Conditions {
		if observed && condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			p.note(stalled(v1alpha1.ReasonPodFailing, "a pod cannot be created: %s; correct spec.pod, or the quota or policy that is named", condition.Message))
			return
		}
	}
	wanted := render.Replicas(p.serving.server)
	if !observed || status.UpdatedReplicas != wanted || status.Replicas != wanted || p.status.ReadyReplicas < wanted {
		p.note(progressing("Deployment %s is rolling out", deployment.Name))
	}
}

func (p *pass) checkPod(pod *corev1.Pod) {
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable {
		p.noteStarting(pod, schedulingPatience, fmt.Sprintf("pod %s cannot be scheduled: %s; add capacity, or correct spec.pod or spec.files.volume",
			pod.Name, strings.TrimSuffix(scheduled.Message, ".")))
		return
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if cause := containerFailure(pod, &container); cause != "" {
			p.note(stalled(v1alpha1.ReasonPodFailing, "container %s of pod %s %s", container.Name, pod.Name, cause))
			return
		}
	}
	if problem := p.state.replicas.get(pod).report.Problem; problem != "" {
		p.noteFor(rejected(pod, problem), p.state.replicas.get(pod).since, arrivalPatience)
		return
	}
	p.noteStarting(pod, startPatience, fmt.Sprintf("pod %s is not ready yet; kubectl -n %s describe pod %[1]s says why", pod.Name, pod.Namespace))
}

// noteStarting is Progressing until patience runs out, and then PodFailing.
func (p *pass) noteStarting(pod *corev1.Pod, patience time.Duration, message string) {
	since := pod.CreationTimestamp.Time
	if changed := podCondition(pod, corev1.PodReady).LastTransitionTime.Time; changed.After(since) {
		since = changed
	}
	found := stalled(v1alpha1.ReasonPodFailing, "%s", message)
	if p.noteFor(found, since, patience); found.waiting {
		found.reason = v1alpha1.ReasonProgressing
	}
}

// containerFailure never quotes a container's output, in which we could not mask its secrets.
func containerFailure(pod *corev1.Pod, container *corev1.ContainerStatus) string {
	waiting, ended := container.State.Waiting, container.State.Terminated
	if waiting != nil && waiting.Reason == "CrashLoopBackOff" {
		waiting, ended = nil, container.LastTerminationState.Terminated
	}
	switch {
	case waiting != nil && strings.Contains(waiting.Reason, "Image"):
		return fmt.Sprintf("cannot get its image %s; check the name and spec.pod.imagePullSecrets", container.Image)
	case waiting != nil && strings.HasSuffix(waiting.Reason, "Error"):
		return fmt.Sprintf("cannot start: %s; create what is missing, or correct the spec", waiting.Message)
	case ended == nil || container.RestartCount == 0 && ended.ExitCode == 0 || container.Ready:
		return ""
	case ended.Reason == "OOMKilled":
		return "ran out of memory; raise its memory limit"
	case ended.Reason == "StartError":
		return fmt.Sprintf("cannot start: %s; correct its image or command", ended.Message)
	}
	return fmt.Sprintf("keeps exiting, with code %d; kubectl -n %s logs %s -c %s --previous says why", ended.ExitCode, pod.Namespace, pod.Name, container.Name)
}

func rejected(pod *corev1.Pod, problem string) *problem {
	return stalled(v1alpha1.ReasonSnapshotRejected, "pod %s cannot serve the snapshot: %s", pod.Name, problem)
}

// checkSnapshots notes the first ready pod that does not serve the current snapshot.
func (p *pass) checkSnapshots() {
	for i := range p.pods {
		pod := &p.pods[i]
		seen := p.state.replicas.get(pod)
		if !isReady(pod) || seen.serves(p.published.hash) {
			continue
		}
		since := seen.since
		if seen.awaited != p.published.hash {
			since = time.Now()
		}
		// A pod that is being replaced may lack what the new snapshot needs, such as the volume.
		replaced := pod.Annotations[render.TemplateAnnotation] != p.deployment.Spec.Template.Annotations[render.TemplateAnnotation]
		switch {
		case seen.report.Problem != "" && !replaced:
			p.noteFor(rejected(pod, seen.report.Problem), since, arrivalPatience)
		case seen.failure != "":
			p.noteFor(stalled(v1alpha1.ReasonPodFailing, "the operator cannot ask pod %s what it serves: %s; let the operator's pods reach its port %d",
				pod.Name, seen.failure, adminPort(pod)), since, schedulingPatience)
		default:
			p.note(progressing("the pods are taking up the new snapshot"))
		}
		return
	}
}

// checkBucket notes the first ready pod that cannot use the bucket of the current snapshot.
func (p *pass) checkBucket() {
	for i := range p.pods {
		pod := &p.pods[i]
		switch seen := p.state.replicas.get(pod); {
		case !isReady(pod) || !seen.serves(p.published.hash):
		case seen.report.Files.Problem != "":
			p.noteFor(stalled(v1alpha1.ReasonBucketFailed, "pod %s cannot use the bucket: %s; check spec.files.s3, its credentials, and that the pod may reach it",
				pod.Name, seen.report.Files.Problem), p.server.CreationTimestamp.Time, arrivalPatience)
			return
		case seen.report.Files.Pending:
			p.note(progressing("waiting for the bucket to answer"))
			return
		}
	}
}

// recreateStuckPods deletes a pinned pod that waits for a node with one of its siblings when none is left.
// The scheduler would take five minutes to try it again, while a new pod is placed at once.
func (p *pass) recreateStuckPods(ctx context.Context) error {
	if !p.pinned || slices.ContainsFunc(p.pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName != "" }) {
		return nil
	}
	for i := range p.pods {
		pod := &p.pods[i]
		if pod.DeletionTimestamp != nil || !strings.Contains(podCondition(pod, corev1.PodScheduled).Message, "pod affinity rules") {
			continue
		}
		// The user's own affinity may be the cause, which no new pod would cure.
		if wait := time.Minute - time.Since(p.state.unstuck); wait > 0 {
			p.retryWithin(wait)
			return nil
		}
		if err := p.client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}); err != nil {
			return client.IgnoreNotFound(err)
		}
		p.state.unstuck = time.Now()
		p.event(ctx, corev1.EventTypeNormal, "PodRecreated", "pod "+pod.Name+" waited for a node that the server has left, and was deleted so that a new one is placed")
		return nil
	}
	return nil
}
