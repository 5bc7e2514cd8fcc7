package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/job"
)

const (
	// brokenPodPatience is for an image or a setting that is wrong, and pendingPatience for a node or a quota that is busy.
	brokenPodPatience = 15 * time.Minute
	pendingPatience   = 24 * time.Hour
	// eventPatience is how long a start may take before we ask the events why.
	eventPatience = 10 * time.Second

	podComing = "the job's pod is being created"
	runsAgain = "the job will run again, because "
	alsoSaid  = "; Kubernetes says: "
	oomKilled = "OOMKilled"
)

func hasCondition(batch *batchv1.Job, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(batch.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

func isOver(batch *batchv1.Job) bool {
	return hasCondition(batch, batchv1.JobComplete) || hasCondition(batch, batchv1.JobFailed)
}

func isSuspended(batch *batchv1.Job) bool { return batch.Spec.Suspend != nil && *batch.Spec.Suspend }

// observe says in plain words where a batch Job that has a slot stands.
func (r *jobReconciler) observe(ctx context.Context, j *v1alpha1.McpJob, batch *batchv1.Job) (standing, error) {
	var list corev1.PodList
	if err := r.cache.List(ctx, &list, client.InNamespace(batch.Namespace), client.MatchingFields{podsOfJob: batch.Name}); err != nil {
		return standing{}, err
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, batch) })
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	var last *corev1.Pod
	if len(pods) > 0 {
		last = &pods[len(pods)-1]
	}
	switch {
	case hasCondition(batch, batchv1.JobFailed):
		return r.failure(ctx, batch, last)
	case outOfMemoryTooOften(batch, pods):
		return standing{v1alpha1.JobFailed, outOfMemory}, nil
	case last == nil:
		return r.withoutPod(ctx, batch, whyNoPod(j, batch))
	case workerEnd(last).ExitCode == job.ExitFinal:
		return standing{v1alpha1.JobFailed, whyEnded(last)}, nil
	case last.Status.Phase == corev1.PodSucceeded:
		return standing{phase: v1alpha1.JobRunning}, nil // the Job is about to say that it is over
	case last.Status.Phase == corev1.PodFailed || last.DeletionTimestamp != nil:
		return r.withoutPod(ctx, batch, runsAgain+whyEnded(last))
	case last.Status.Phase == corev1.PodRunning:
		return standing{phase: v1alpha1.JobRunning}, nil
	}
	return r.pending(ctx, last)
}

// whyNoPod remembers why the last pod ended, since one that is evicted or deleted is soon gone.
func whyNoPod(j *v1alpha1.McpJob, batch *batchv1.Job) string {
	switch earlier, _, _ := strings.Cut(j.Status.Message, alsoSaid); {
	case strings.HasPrefix(earlier, runsAgain):
		return earlier
	case batch.Status.Failed > 0:
		return runsAgain + "the job's pod was lost"
	}
	return podComing
}

// failure reads the pod again if the cache has not seen it end, since the reason is written only once.
func (r *jobReconciler) failure(ctx context.Context, batch *batchv1.Job, last *corev1.Pod) (standing, error) {
	if last == nil || !finished(last) {
		var list corev1.PodList
		if err := r.live.List(ctx, &list, client.InNamespace(batch.Namespace), client.MatchingLabels{render.JobLabel: batch.Name}); err != nil {
			return standing{}, err
		}
		if len(list.Items) == 0 {
			return standing{v1alpha1.JobFailed, "the job's pod was evicted or deleted too often; start the job again"}, nil
		}
		last = new(slices.MaxFunc(list.Items, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }))
	}
	return standing{v1alpha1.JobFailed, whyEnded(last)}, nil
}

const outOfMemory = "the job ran out of memory; give it a smaller input, or ask the administrator to raise job.pod.resources.limits.memory"

// outOfMemoryTooOften holds running out of memory against the retries, though it may take the worker too.
func outOfMemoryTooOften(batch *batchv1.Job, pods []corev1.Pod) bool {
	allowed := *batch.Spec.BackoffLimit - job.MaxInterruptions
	for i := range pods {
		if end := workerEnd(&pods[i]); end.Reason == oomKilled && end.ExitCode > job.ExitFinal {
			allowed--
		}
	}
	return allowed < 0
}

// workerEnd is zero unless the worker has ended.
func workerEnd(pod *corev1.Pod) corev1.ContainerStateTerminated {
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == render.WorkerContainer && container.State.Terminated != nil {
			return *container.State.Terminated
		}
	}
	return corev1.ContainerStateTerminated{}
}

// whyEnded may quote the worker's last words, which it has masked.
func whyEnded(pod *corev1.Pod) string {
	switch end, disruption := workerEnd(pod), podCondition(pod, corev1.DisruptionTarget); {
	case pod.Status.Reason == "Evicted":
		return "the job's pod was evicted: " + strings.TrimSpace(pod.Status.Message)
	case disruption.Status == corev1.ConditionTrue:
		return "the job's pod was evicted: " + disruption.Message
	case pod.Status.Reason == "DeadlineExceeded":
		return "the job's pod ran far beyond the tool's timeout"
	case end.Reason == oomKilled:
		return outOfMemory
	case pod.DeletionTimestamp != nil:
		return "the job's pod was deleted"
	case end.Message != "":
		return end.Message
	case end.ExitCode != 0:
		return fmt.Sprintf("the job's worker was lost, with exit code %d", end.ExitCode)
	case pod.Status.Message != "":
		return "the job's pod failed: " + pod.Status.Message
	}
	return fmt.Sprintf("the job's pod failed before its worker started; kubectl -n %s describe pod %s says why", pod.Namespace, pod.Name)
}

// withoutPod explains a Job that has no live pod, which only its events may tell of.
func (r *jobReconciler) withoutPod(ctx context.Context, batch *batchv1.Job, usual string) (standing, error) {
	if batch.Status.StartTime == nil || time.Since(batch.Status.StartTime.Time) < eventPatience {
		return standing{v1alpha1.JobPending, usual}, nil
	}
	warning, err := r.lastWarning(ctx, batch)
	switch {
	case warning == "":
		return standing{v1alpha1.JobPending, usual}, err
	case batch.Status.Failed > 0:
		return standing{v1alpha1.JobPending, usual + alsoSaid + warning}, nil
	}
	return unlessTooLong(batch.Status.StartTime.Time, pendingPatience, "the job's pod cannot be created: "+warning), nil
}

// pending explains a pod that has not started.
func (r *jobReconciler) pending(ctx context.Context, pod *corev1.Pod) (standing, error) {
	since := pod.CreationTimestamp.Time
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return unlessTooLong(since, pendingPatience, "the job's pod cannot be scheduled on any node: "+scheduled.Message), nil
	}
	if pod.Status.StartTime != nil {
		since = pod.Status.StartTime.Time
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting := container.State.Waiting; {
		case waiting == nil:
		case waiting.Reason == "InvalidImageName":
			return standing{v1alpha1.JobFailed, fmt.Sprintf("the job's image %q cannot be pulled, because that is no valid name; the administrator must correct it", container.Image)}, nil
		case strings.Contains(waiting.Reason, "Image"):
			return unlessTooLong(since, brokenPodPatience,
				fmt.Sprintf("the job's image %s cannot be pulled; the administrator must check its name and imagePullSecrets", container.Image)), nil
		case strings.HasSuffix(waiting.Reason, "Error"):
			return unlessTooLong(since, brokenPodPatience, "the job's pod cannot start: "+waiting.Message), nil
		}
	}
	if time.Since(since) >= eventPatience {
		if warning, err := r.lastWarning(ctx, pod); warning != "" || err != nil {
			return unlessTooLong(since, pendingPatience, "the job's pod has not started: "+warning), err
		}
	}
	return unlessTooLong(since, pendingPatience, "the job's pod is starting, and may have to pull its image"), nil
}

func unlessTooLong(since time.Time, patience time.Duration, message string) standing {
	if time.Since(since) > patience {
		return standing{v1alpha1.JobFailed, fmt.Sprintf("after %d minutes, %s", int(patience.Minutes()), message)}
	}
	return standing{v1alpha1.JobPending, message}
}

// lastWarning returns an object's newest warning, or "". One from the scheduler is past by the time it is asked for.
func (r *jobReconciler) lastWarning(ctx context.Context, object client.Object) (string, error) {
	var events corev1.EventList
	err := r.live.List(ctx, &events, client.InNamespace(object.GetNamespace()),
		client.MatchingFields{"involvedObject.uid": string(object.GetUID()), "type": corev1.EventTypeWarning})
	warnings := slices.DeleteFunc(events.Items, func(event corev1.Event) bool { return event.Reason == "FailedScheduling" })
	if len(warnings) == 0 {
		return "", err
	}
	return slices.MaxFunc(warnings, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) }).Message, nil
}
