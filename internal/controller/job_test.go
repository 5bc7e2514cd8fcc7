package controller_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/test/kubetest"
)

func jobTools(image string) string {
	return `tools: [
		{name: work, description: d, job: {image: "` + image + `", run: [p], env: [{name: V, value: "${tenant.values.v}"}], retries: 1}},
		{name: other, description: d, result: "${tenant.values.w}"}]`
}

// jobWorld has the runtime's own job service, which reaches the API as a pod of the server would.
// The test stands in for the Job controller and the kubelet.
type jobWorld struct {
	*world
	service *job.Service
	tenants *tenant.Registry
	tool    *snapshot.Tool
}

func newJobWorld(t *testing.T, spec ...string) *jobWorld {
	t.Helper()
	w := &jobWorld{world: withoutPods(t), tenants: new(tenant.Registry)}
	for _, id := range []string{"main", "demo"} {
		w.tenant(id, fmt.Sprintf("values: [{name: v, value: v-of-%s}, {name: w, value: w-of-%[1]s}]", id))
	}
	w.server(append(spec, twoTenants, jobTools("ocr:1"))...)
	w.until("the snapshot has both tenants", func() bool { return len(w.snapshot().Tenants) == 2 })
	s, log := w.snapshot(), slog.New(slog.DiscardHandler)
	ring, err := seal.NewRing(s.Keys)
	store := filestore.New(t.TempDir(), log)
	w.must(errors.Join(err, store.Configure(s.Program.Files, &s.Server)))
	w.tenants.Update(s)
	w.tool = &s.Program.Tools[0]
	w.service = job.NewService(&link.Service{Store: store, Tenants: w.tenants, Ring: ring, Recorder: observe.NewRecorder(io.Discard), Log: log})
	w.service.UseCluster(w.podAccess())
	w.service.Configure(s)
	return w
}

func (w *jobWorld) podAccess() job.Cluster {
	request, dir := new(authenticationv1.TokenRequest), w.t.TempDir()
	w.must(cluster.SubResource("token").Create(w.t.Context(), get(w.world, "s", &corev1.ServiceAccount{}), request))
	w.must(os.WriteFile(filepath.Join(dir, "token"), []byte(request.Status.Token), 0o600))
	w.must(os.WriteFile(filepath.Join(dir, "ca.crt"), cluster.Config.CAData, 0o600))
	w.until("the runtime's role is in force", func() bool {
		return cluster.Allowed(w.t, "system:serviceaccount:"+w.namespace+":s",
			authorizationv1.ResourceAttributes{Namespace: w.namespace, Verb: "create", Group: v1alpha1.GroupVersion.Group, Resource: "mcpjobs"})
	})
	return job.Cluster{URL: strings.TrimSuffix(cluster.Config.Host, "/"), CredentialsDir: dir}
}

// testJob is a job that the runtime has submitted.
type testJob struct {
	*jobWorld
	id, name string
	caller   *source.Caller
}

func (w *jobWorld) startJob(tenantID string) testJob {
	w.t.Helper()
	owner := w.tenants.Current().ByID(tenantID)
	receipt, err := w.service.Start(w.t.Context(), job.Order{Tenant: owner, Tool: w.tool, Args: []byte(`{"query":"private"}`)})
	w.must(errors.Join(err, mentions(receipt.Message, []string{"is starting"})))
	return testJob{w, receipt.JobID, "s-" + receipt.JobID, &source.Caller{Binding: tenant.Alone(owner)}}
}

// modelSees waits until get_job_status would say so.
func (j testJob) modelSees(phase job.Phase, words string) {
	j.t.Helper()
	kubetest.Eventually(j.t, func() error {
		status, err := j.service.Status(j.t.Context(), j.caller, j.id)
		return errors.Join(err, mentions(fmt.Sprintf("%+v", status), []string{"Status:" + string(phase), words}))
	})
}

func (j testJob) awaitPhase(phase v1alpha1.JobPhase) {
	j.t.Helper()
	j.until(j.name+" is "+string(phase), func() bool { return get(j.world, j.name, &v1alpha1.McpJob{}).Status.Phase == phase })
}

func (j testJob) batch() *batchv1.Job { j.t.Helper(); return get(j.world, j.name, &batchv1.Job{}) }

func (j testJob) awaitNothingRuns() {
	j.t.Helper()
	j.until("the batch Job is gone or suspended", func() bool {
		var batch batchv1.Job
		return !j.exists(j.name, &batch) || batch.Spec.Suspend != nil && *batch.Spec.Suspend
	})
	j.awaitGone(j.name, &corev1.Secret{})
}

// addPod makes a pod of the job, which must pass the restricted level.
func (j testJob) addPod(status corev1.PodStatus) {
	j.t.Helper()
	batch := j.batch()
	pod := &corev1.Pod{ObjectMeta: batch.Spec.Template.ObjectMeta, Spec: batch.Spec.Template.Spec}
	pod.Namespace, pod.GenerateName = j.namespace, j.name+"-"
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(batch, batchv1.SchemeGroupVersion.WithKind("Job"))}
	j.must(cluster.Create(j.t.Context(), pod))
	pod.Status = status
	j.must(cluster.Status().Update(j.t.Context(), pod))
}

func (j testJob) endBatch(conditions ...batchv1.JobConditionType) {
	j.t.Helper()
	batch := j.batch()
	batch.Status.StartTime = new(metav1.Now())
	for _, kind := range conditions {
		batch.Status.Conditions = append(batch.Status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue})
	}
	if slices.Contains(conditions, batchv1.JobComplete) {
		batch.Status.CompletionTime = batch.Status.StartTime
	}
	j.must(cluster.Status().Update(j.t.Context(), batch))
}

func (j testJob) complete() { j.endBatch(batchv1.JobSuccessCriteriaMet, batchv1.JobComplete) }

func workerIs(phase corev1.PodPhase, state corev1.ContainerState) corev1.PodStatus {
	return corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: "worker", Image: "ocr:1", State: state}}}
}

func waitingFor(reason, message string) corev1.PodStatus {
	return workerIs(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

func endedWith(end corev1.ContainerStateTerminated) corev1.PodStatus {
	return workerIs(corev1.PodFailed, corev1.ContainerState{Terminated: &end})
}

func TestAJobGetsItsOwnTenantsValuesAndIsCleanedUp(t *testing.T) {
	w := newJobWorld(t, "files: {ttl: 2s}")
	j := w.startJob("demo")
	j.awaitPhase(v1alpha1.JobPending)
	assignment := string(get(w.world, j.name, &corev1.Secret{}).Data["assignment.json"])
	if strings.Count(assignment, "-of-") != 1 || !strings.Contains(assignment, "v-of-demo") {
		t.Errorf("the assignment is %s", assignment)
	}
	public, err := json.Marshal([]client.Object{get(w.world, j.name, &v1alpha1.McpJob{}), j.batch()})
	w.must(err)
	if strings.Contains(string(public), "private") || strings.Contains(string(public), "-of-demo") {
		t.Errorf("arguments or values are in %s", public)
	}

	w.whileStopped(func() { j.addPod(corev1.PodStatus{Phase: corev1.PodRunning}) })
	j.awaitPhase(v1alpha1.JobRunning)
	j.complete()
	w.awaitGone(j.name, &corev1.Secret{})
	w.awaitGone(j.name, &v1alpha1.McpJob{})
}

func TestAJobIsNeverStuckWithoutAReason(t *testing.T) {
	w := newJobWorld(t)
	longBroken := waitingFor("ImagePullBackOff", "")
	longBroken.StartTime = &metav1.Time{Time: time.Now().Add(-time.Hour)}
	outOfMemory := endedWith(corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137})
	unschedulable := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "1 Insufficient nvidia.com/gpu"}
	for _, test := range []struct {
		pods  []corev1.PodStatus
		phase job.Phase
		words string
	}{
		{nil, job.Queued, "pod is being created"},
		{[]corev1.PodStatus{waitingFor("ErrImagePull", "")}, job.Queued, "image ocr:1 cannot be pulled"},
		{[]corev1.PodStatus{longBroken}, job.Failed, "after 15 minutes, the job's image"},
		{[]corev1.PodStatus{waitingFor("InvalidImageName", "")}, job.Failed, "no valid name"},
		{[]corev1.PodStatus{waitingFor("CreateContainerConfigError", `secret "x" not found`)}, job.Queued, `secret "x" not found`},
		{[]corev1.PodStatus{{Conditions: []corev1.PodCondition{unschedulable}}}, job.Queued, "cannot be scheduled on any node: 1 Insufficient"},
		{[]corev1.PodStatus{{Phase: corev1.PodFailed, Reason: "Evicted", Message: "low on disk"}}, job.Queued, "run again, because the job's pod was evicted: low on disk"},
		{[]corev1.PodStatus{outOfMemory}, job.Queued, "run again, because the job ran out of memory"},
		{[]corev1.PodStatus{outOfMemory, outOfMemory}, job.Failed, "ran out of memory"},
		{[]corev1.PodStatus{endedWith(corev1.ContainerStateTerminated{ExitCode: job.ExitFinal, Message: "no use"})}, job.Failed, "no use"},
		{[]corev1.PodStatus{{Phase: corev1.PodRunning}}, job.Queued, "has not reached the server"},
	} {
		j := w.startJob("main")
		for _, pod := range test.pods {
			j.addPod(pod)
		}
		if j.modelSees(test.phase, test.words); test.phase == job.Failed {
			j.awaitNothingRuns()
		}
	}

	lost := w.startJob("main")
	lost.addPod(endedWith(corev1.ContainerStateTerminated{ExitCode: job.ExitRetry, Message: "the worker's last words"}))
	lost.endBatch(batchv1.JobFailureTarget, batchv1.JobFailed)
	lost.modelSees(job.Failed, "the worker's last words")

	refused := w.startJob("main")
	batch := refused.batch()
	w.apply(`{apiVersion: v1, kind: Event, metadata: {name: e}, type: Warning, message: exceeded quota, involvedObject: {namespace: %s, uid: %q}}`, w.namespace, batch.UID)
	batch.Status.StartTime = &metav1.Time{Time: time.Now().Add(-time.Minute)}
	w.must(cluster.Status().Update(t.Context(), batch))
	refused.modelSees(job.Queued, "cannot be created: exceeded quota")
}

func TestConcurrentJobsSuspendsTheRestInOrder(t *testing.T) {
	w := newJobWorld(t, "limits: {concurrentJobs: 2}")
	var line []testJob
	for range 5 {
		line = append(line, w.startJob("main"))
	}
	w.startJob("demo").awaitPhase(v1alpha1.JobPending)
	wantStarted := func(from, to int) {
		t.Helper()
		for _, j := range line[from:to] {
			j.awaitPhase(v1alpha1.JobPending)
		}
		for _, j := range line[to:] {
			if j.modelSees(job.Queued, "limits.concurrentJobs"); !*j.batch().Spec.Suspend || w.exists(j.name, &corev1.Secret{}) {
				t.Fatalf("%s has started out of turn", j.name)
			}
		}
	}
	wantStarted(0, 2)
	line[0].complete()
	if wantStarted(1, 3); *line[2].batch().Spec.Suspend {
		t.Error("a job that has a slot is still suspended")
	}

	// A job that waited runs as the spec now says.
	w.server(twoTenants, "limits: {concurrentJobs: 3}", jobTools("ocr:2"))
	if wantStarted(1, 4); line[3].batch().Spec.Template.Spec.Containers[0].Image != "ocr:2" {
		t.Error("a job has started in the old image")
	}
}

func TestS9_CancellationAndRevocationEndAJob(t *testing.T) {
	w := newJobWorld(t)
	cancelled, deleted, suspended, kept := w.startJob("main"), w.startJob("main"), w.startJob("demo"), w.startJob("main")
	for _, j := range []testJob{cancelled, deleted, suspended, kept} {
		j.awaitPhase(v1alpha1.JobPending)
	}
	_, err := w.service.Cancel(t.Context(), cancelled.caller, cancelled.id)
	w.must(err)
	cancelled.awaitPhase(v1alpha1.JobCancelled)
	cancelled.awaitNothingRuns()

	w.remove(deleted.name, &v1alpha1.McpJob{})
	deleted.modelSees(job.Cancelled, "deleted")

	w.tenant("demo", "suspended: true")
	suspended.modelSees(job.Cancelled, "suspended")
	suspended.awaitNothingRuns()
	kept.modelSees(job.Queued, "pod is being created")
}

func TestOnlyAJobThatItsServerSignedIsRun(t *testing.T) {
	w := newJobWorld(t)
	signed := get(w.world, w.startJob("main").name, &v1alpha1.McpJob{})
	demo := w.tenants.Current().ByID("demo")
	unsigned, other := filestore.NewID(demo.UID), filestore.NewID(demo.UID)
	for name, change := range map[string]func(*v1alpha1.McpJobSpec){
		"s-" + unsigned: func(s *v1alpha1.McpJobSpec) { s.JobID, s.Signature = unsigned, "none" },
		"s-" + other:    func(s *v1alpha1.McpJobSpec) { s.JobID, s.Tenant, s.TenantUID = other, demo.ID, demo.UID },
		"s-copied":      func(*v1alpha1.McpJobSpec) {},
		"gone-nowhere":  func(s *v1alpha1.McpJobSpec) { s.Server = "gone" },
	} {
		forged := &v1alpha1.McpJob{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: w.namespace}, Spec: signed.Spec}
		change(&forged.Spec)
		w.must(cluster.Create(t.Context(), forged))
		if (testJob{jobWorld: w, name: name}).awaitPhase(v1alpha1.JobFailed); w.exists(name, &batchv1.Job{}) || w.exists(name, &corev1.Secret{}) {
			t.Errorf("%s was run", name)
		}
	}
	kubetest.Eventually(t, func() error {
		changed := get(w.world, signed.Name, &v1alpha1.McpJob{})
		changed.Spec.Tool = "other"
		return mentions(fmt.Sprint(cluster.Update(t.Context(), changed)), []string{"only cancelled can be changed"})
	})
}

func TestASignedJobTakesOverNoSecret(t *testing.T) {
	w := newJobWorld(t)
	ring, err := seal.NewRing(w.snapshot().Keys)
	w.must(err)
	owner := w.tenants.Current().ByID("main")
	submit := func(id string) error {
		ticket := job.Ticket{Server: "s", Tenant: owner.ID, TenantUID: owner.UID, Tool: "work", JobID: id}
		return cluster.Create(t.Context(), &v1alpha1.McpJob{
			ObjectMeta: metav1.ObjectMeta{Name: ticket.Name(), Namespace: w.namespace},
			Spec: v1alpha1.McpJobSpec{
				Server: "s", Tenant: owner.ID, TenantUID: owner.UID, Tool: "work", JobID: id, Signature: ticket.Sign(ring), SubmittedAt: metav1.NowMicro(),
			},
		})
	}
	w.must(mentions(fmt.Sprint(submit("keys")), []string{"spec.jobID"}))

	id := filestore.NewID(owner.UID)
	name := "s-" + id
	w.secret(name, "password", "theirs")
	w.must(submit(id))
	testJob{jobWorld: w, name: name}.awaitPhase(v1alpha1.JobFailed)
	if secret := get(w.world, name, &corev1.Secret{}); string(secret.Data["password"]) != "theirs" || len(secret.OwnerReferences) > 0 {
		t.Errorf("the Secret has become %+v", secret)
	}
}
