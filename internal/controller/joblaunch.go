package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

// activeTenant returns a job's tenant, or nil if it is suspended or deleted.
func activeTenant(published *publication, j *v1alpha1.McpJob) *snapshot.Tenant {
	tenants := published.snapshot.Tenants
	if published.snapshot.Server.DefaultTenant == "" {
		tenants = []snapshot.Tenant{{UID: tenant.SoleUID}}
	}
	i, found := slices.BinarySearchFunc(tenants, j.Spec.Tenant, func(t snapshot.Tenant, id string) int { return strings.Compare(t.ID, id) })
	if !found || tenants[i].UID != j.Spec.TenantUID {
		return nil
	}
	return &tenants[i]
}

// launch gives a signed job a batch Job, which stays suspended until its tenant has a free slot.
func (r *jobReconciler) launch(ctx context.Context, j *v1alpha1.McpJob, published *publication, batch *batchv1.Job) (standing, error) {
	ring, err := seal.NewRing(published.snapshot.Keys)
	if err != nil {
		return standing{}, err
	}
	ticket := job.Ticket{Server: j.Spec.Server, Tenant: j.Spec.Tenant, TenantUID: j.Spec.TenantUID, Tool: j.Spec.Tool, JobID: j.Spec.JobID}
	if !ticket.SignedBy(ring, j.Spec.Signature) || ticket.Name() != j.Name {
		return standing{v1alpha1.JobFailed, "the job is not signed with a current key of its server; start it again by calling the tool"}, nil
	}
	server, owner := published.server, activeTenant(published, j)
	i := slices.IndexFunc(server.Spec.Tools, func(tool v1alpha1.Tool) bool { return tool.Name == j.Spec.Tool && tool.Job != nil })
	if i < 0 {
		return standing{v1alpha1.JobFailed, job.NoSuchTool(j.Spec.Tool).Error()}, nil
	}
	tool := &server.Spec.Tools[i]
	wanted := r.settings.Job(server, tool, j)
	free, err := r.hasSlot(ctx, j, owner.Limits.Or(published.snapshot.Server.Limits).ConcurrentJobs)
	switch {
	case err != nil:
		return standing{}, err
	case !free && batch == nil:
		return refusedOr(standing{v1alpha1.JobQueued, job.WaitingForSlot}, r.client.Create(ctx, wanted))
	case !free:
		return standing{v1alpha1.JobQueued, job.WaitingForSlot}, nil
	}
	// The values are those of the moment when the job starts, however long it has waited.
	assignment, err := job.NewAssignment(published.snapshot, ring, ticket, *owner, server.ServiceOrigin())
	if err != nil {
		return standing{v1alpha1.JobFailed, err.Error()}, nil
	}
	if err = r.storeAssignment(ctx, j, render.JobSecret(server, tool, j, *assignment)); err == nil {
		err = r.start(ctx, batch, wanted)
	}
	return refusedOr(standing{v1alpha1.JobPending, podComing}, err)
}

var errSecretTaken = errors.New("a Secret of the job's name exists and does not belong to it, so it is left alone; start the job again")

// storeAssignment replaces only the job's own Secret, since the runtime chooses the name.
func (r *jobReconciler) storeAssignment(ctx context.Context, j *v1alpha1.McpJob, secret *corev1.Secret) error {
	if err := r.client.Create(ctx, secret); !apierrors.IsAlreadyExists(err) {
		return err
	}
	current := secretMetadata(secret.Name)
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(secret), current); err != nil {
		return err
	}
	if !metav1.IsControlledBy(current, j) {
		return errSecretTaken
	}
	secret.ResourceVersion = current.ResourceVersion
	return r.client.Update(ctx, secret)
}

// start resumes a suspended Job, or creates a running one if there is none for today's spec.
func (r *jobReconciler) start(ctx context.Context, batch, wanted *batchv1.Job) error {
	if batch != nil {
		if batch.Annotations[render.TemplateAnnotation] == wanted.Annotations[render.TemplateAnnotation] {
			return r.suspend(ctx, batch, false)
		}
		if err := r.remove(ctx, batch); err != nil {
			return err
		}
	}
	wanted.Spec.Suspend = new(false)
	return r.client.Create(ctx, wanted)
}

func (r *jobReconciler) suspend(ctx context.Context, batch *batchv1.Job, suspended bool) error {
	return r.client.Patch(ctx, batch, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"suspend":%t}}`, suspended)))
}

// refusedOr turns the API server's verdict on a write into words, and is otherwise next.
func refusedOr(next standing, err error) (standing, error) {
	switch {
	case errors.Is(err, errSecretTaken):
		return standing{v1alpha1.JobFailed, err.Error()}, nil
	case apierrors.IsInvalid(err), apierrors.IsRequestEntityTooLargeError(err):
		return standing{v1alpha1.JobFailed, fmt.Sprintf("Kubernetes refused the job: %v; the administrator must correct the tool's job.pod", err)}, nil
	case apierrors.IsForbidden(err):
		return standing{v1alpha1.JobQueued, fmt.Sprintf("the job is held back by a quota or policy: %v", err)}, nil
	}
	return next, err
}

// lineOf names the jobs that share a limit.
func lineOf(j *v1alpha1.McpJob) string { return j.Spec.Server + "/" + j.Spec.TenantUID }

func compareInLine(a, b *v1alpha1.McpJob) int {
	return cmp.Or(a.Spec.SubmittedAt.Compare(b.Spec.SubmittedAt.Time), strings.Compare(a.Name, b.Name))
}

// hasSlot reports whether a job may start: first come, first served.
func (r *jobReconciler) hasSlot(ctx context.Context, j *v1alpha1.McpJob, limit int) (bool, error) {
	if limit == 0 {
		return true, nil
	}
	line, err := r.openJobs(ctx, j.Namespace, openJobsOfTenant, lineOf(j))
	ahead := 0
	for i := range line {
		if other := &line[i]; other.Name != j.Name && (!other.Status.Phase.Waiting() || compareInLine(other, j) < 0) {
			ahead++
		}
	}
	if err != nil || ahead >= limit {
		return false, err
	}
	// The cache may not show a job that we have only just started.
	var batches batchv1.JobList
	err = r.live.List(ctx, &batches, client.InNamespace(j.Namespace),
		client.MatchingLabels{render.InstanceLabel: j.Spec.Server, render.TenantUIDLabel: j.Spec.TenantUID})
	running := slices.DeleteFunc(batches.Items, func(batch batchv1.Job) bool { return batch.Name == j.Name || isSuspended(&batch) || isOver(&batch) })
	return len(running) < limit, err
}

// nextInLine looks at the first waiting job of a line whenever another of that line changes.
func (r *jobReconciler) nextInLine(ctx context.Context, object client.Object) []reconcile.Request {
	changed, _ := object.(*v1alpha1.McpJob)
	line, _ := r.openJobs(ctx, changed.Namespace, openJobsOfTenant, lineOf(changed)) // a waiting job is rechecked in any case
	var first *v1alpha1.McpJob
	for i := range line {
		if line[i].Status.Phase.Waiting() && (first == nil || compareInLine(&line[i], first) < 0) {
			first = &line[i]
		}
	}
	if first == nil {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(first)}}
}
