package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/job"
)

// +kubebuilder:rbac:groups=evamcp.dev,resources=mcpjobs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=evamcp.dev,resources=mcpjobs/status;mcpjobs/finalizers,verbs=update
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=list

const (
	// jobRetention is how long a McpJob that has ended stays, with its pods' logs.
	jobRetention = time.Hour
	// jobRecheck is for causes that no watch reports, such as a quota.
	jobRecheck      = 15 * time.Second
	jobMessageLimit = 4 << 10

	openJobsOfServer = "openJobsOfServer"
	openJobsOfTenant = "openJobsOfTenant"
	podsOfJob        = "podsOfJob"
)

// jobReconciler runs each McpJob as a batch Job.
type jobReconciler struct {
	client      client.Client
	cache, live client.Reader
	known       *registry
	settings    render.Settings
	wake        waker
}

func setupJobs(ctx context.Context, mgr manager.Manager, known *registry, settings render.Settings) error {
	r := &jobReconciler{client: mgr.GetClient(), cache: mgr.GetCache(), live: mgr.GetAPIReader(), known: known, settings: settings}
	known.follow(func(server client.ObjectKey) {
		// Each job has its own first pass after the cache is filled.
		jobs, _ := r.openJobs(context.WithoutCancel(ctx), server.Namespace, openJobsOfServer, server.Name)
		for i := range jobs {
			r.wake.wake(client.ObjectKeyFromObject(&jobs[i]))
		}
	})
	indexer := mgr.GetFieldIndexer()
	return errors.Join(
		indexer.IndexField(ctx, &v1alpha1.McpJob{}, openJobsOfServer, indexOpen(func(j *v1alpha1.McpJob) string { return j.Spec.Server })),
		indexer.IndexField(ctx, &v1alpha1.McpJob{}, openJobsOfTenant, indexOpen(lineOf)),
		indexer.IndexField(ctx, &corev1.Pod{}, podsOfJob, func(pod client.Object) []string { return []string{pod.GetLabels()[render.JobLabel]} }),
		builder.ControllerManagedBy(mgr).
			For(&v1alpha1.McpJob{}).
			Owns(&batchv1.Job{}).
			Owns(&corev1.Secret{}, builder.OnlyMetadata).
			Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(jobOfPod)).
			Watches(&v1alpha1.McpJob{}, handler.EnqueueRequestsFromMapFunc(r.nextInLine)).
			WatchesRawSource(&r.wake).
			WithOptions(withWorkers(1)). // so that two jobs never take one slot
			Complete(r),
	)
}

func indexOpen(key func(*v1alpha1.McpJob) string) client.IndexerFunc {
	return func(object client.Object) []string {
		if j, _ := object.(*v1alpha1.McpJob); !j.Status.Phase.Ended() {
			return []string{key(j)}
		}
		return nil
	}
}

// openJobs returns the cache's own objects, which must not be modified.
func (r *jobReconciler) openJobs(ctx context.Context, namespace, index, key string) ([]v1alpha1.McpJob, error) {
	var jobs v1alpha1.McpJobList
	err := r.cache.List(ctx, &jobs, client.InNamespace(namespace), client.MatchingFields{index: key}, client.UnsafeDisableDeepCopy)
	return jobs.Items, err
}

func jobOfPod(_ context.Context, pod client.Object) []reconcile.Request {
	if name := pod.GetLabels()[render.JobLabel]; name != "" {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: name}}}
	}
	return nil
}

// standing is where a job stands, and why.
type standing struct {
	phase   v1alpha1.JobPhase
	message string
}

func (r *jobReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var j v1alpha1.McpJob
	if err := r.client.Get(ctx, request.NamespacedName, &j); err != nil || j.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if j.Status.Phase.Ended() {
		return r.retire(ctx, &j)
	}
	now, err := r.advance(ctx, &j)
	if err == nil {
		err = r.writeStatus(ctx, &j, now)
	}
	switch {
	case outdated(err):
		return reconcile.Result{RequeueAfter: time.Second}, nil
	case err != nil || now.phase == v1alpha1.JobRunning:
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return reconcile.Result{RequeueAfter: jobRecheck}, nil
}

// advance takes an open job one step on.
func (r *jobReconciler) advance(ctx context.Context, j *v1alpha1.McpJob) (standing, error) {
	batch, err := r.batchJob(ctx, j)
	if err != nil {
		return standing{}, err
	}
	published := r.known.serving(client.ObjectKey{Namespace: j.Namespace, Name: j.Spec.Server})
	switch {
	case batch != nil && hasCondition(batch, batchv1.JobComplete):
		return standing{phase: v1alpha1.JobSucceeded}, nil
	case j.Spec.Cancelled:
		return standing{v1alpha1.JobCancelled, "the job was cancelled"}, nil
	case published != nil && activeTenant(published, j) == nil:
		return standing{v1alpha1.JobCancelled, job.Revoked}, nil
	case batch != nil && !isSuspended(batch):
		return r.observe(ctx, j, batch)
	case batch == nil && !j.Status.Phase.Waiting():
		return standing{v1alpha1.JobCancelled, "the job's batch Job was deleted; start the job again"}, nil
	case published == nil:
		return r.awaitServer(ctx, j)
	}
	return r.launch(ctx, j, published, batch)
}

// batchJob returns nil if a job has none.
func (r *jobReconciler) batchJob(ctx context.Context, j *v1alpha1.McpJob) (*batchv1.Job, error) {
	var batch batchv1.Job
	err := r.cache.Get(ctx, client.ObjectKeyFromObject(j), &batch)
	// The cache may lag behind our own writes, which the phase tells of.
	if started := !j.Status.Phase.Waiting() && !j.Status.Phase.Ended(); started && (err != nil || isSuspended(&batch)) {
		err = r.live.Get(ctx, client.ObjectKeyFromObject(j), &batch)
	}
	if err != nil || !metav1.IsControlledBy(&batch, j) || batch.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &batch, nil
}

func (r *jobReconciler) awaitServer(ctx context.Context, j *v1alpha1.McpJob) (standing, error) {
	err := r.cache.Get(ctx, client.ObjectKey{Namespace: j.Namespace, Name: j.Spec.Server}, &v1alpha1.McpServer{})
	switch {
	case apierrors.IsNotFound(err):
		return standing{v1alpha1.JobFailed, "the job's McpServer does not exist"}, nil
	case j.Status.Phase != "": // the operator has just restarted
		return standing{j.Status.Phase, j.Status.Message}, err
	}
	return standing{v1alpha1.JobQueued, "the job is waiting for the operator to take up its McpServer, whose status says more"}, err
}

func (r *jobReconciler) writeStatus(ctx context.Context, j *v1alpha1.McpJob, now standing) error {
	status := v1alpha1.McpJobStatus{ObservedGeneration: j.Generation, Phase: now.phase, Message: shorten(now.message, jobMessageLimit)}
	if now.phase.Ended() {
		status.FinishedAt = new(metav1.Now())
	}
	if status == j.Status {
		return nil
	}
	j.Status = status
	return r.client.Status().Update(ctx, j)
}

// retire takes away the values of a job that has ended and any pod that still runs, and in time the McpJob itself.
func (r *jobReconciler) retire(ctx context.Context, j *v1alpha1.McpJob) (reconcile.Result, error) {
	batch, err := r.batchJob(ctx, j)
	switch {
	case batch == nil || isOver(batch):
	case j.Status.Phase != v1alpha1.JobFailed:
		err = r.remove(ctx, batch)
	case !isSuspended(batch): // which ends the pods that run, and keeps the logs of those that failed
		err = client.IgnoreNotFound(r.suspend(ctx, batch, true))
	}
	if secret := secretMetadata(j.Name); r.cache.Get(ctx, client.ObjectKeyFromObject(j), secret) == nil && metav1.IsControlledBy(secret, j) {
		err = errors.Join(err, r.remove(ctx, &corev1.Secret{ObjectMeta: secret.ObjectMeta}))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	retention, recheck := jobRetention, jobRetention
	switch published := r.known.serving(client.ObjectKey{Namespace: j.Namespace, Name: j.Spec.Server}); {
	case published == nil: // the operator has just started, and does not know files.ttl yet
		recheck = jobRecheck
	case published.snapshot.Program.Files != nil:
		retention = min(retention, published.snapshot.Program.Files.TTL)
	}
	if left := time.Until(cmp.Or(j.Status.FinishedAt, &j.CreationTimestamp).Add(retention)); left > 0 {
		return reconcile.Result{RequeueAfter: min(recheck, left)}, nil
	}
	return reconcile.Result{}, r.remove(ctx, j)
}

// remove also removes what the object owns, which for a batch Job is not the default.
func (r *jobReconciler) remove(ctx context.Context, object client.Object) error {
	return client.IgnoreNotFound(r.client.Delete(ctx, object,
		client.PropagationPolicy(metav1.DeletePropagationBackground), client.Preconditions{UID: new(object.GetUID())}))
}
