package controller_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/test/kubetest"
)

// pod makes a pod of the server with a status, and marks the rollout as complete.
func (w *world) pod(status corev1.PodStatus, change func(*corev1.Pod)) {
	w.t.Helper()
	deployment := get(w, "s", &appsv1.Deployment{})
	pod := kubetest.NewPod(deployment, "p")
	change(pod)
	w.must(cluster.Create(w.t.Context(), pod))
	pod.Status = status
	w.must(cluster.Status().Update(w.t.Context(), pod))
	deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: 1, UpdatedReplicas: 1}
	w.must(cluster.Status().Update(w.t.Context(), deployment))
}

func TestAPodThatCannotStartIsExplained(t *testing.T) {
	waiting := func(reason, message string, last *corev1.ContainerStateTerminated) corev1.PodStatus {
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			Name: "runtime", Image: "example.com/ocr", RestartCount: 1, LastTerminationState: corev1.ContainerState{Terminated: last},
			State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}},
		}}}
	}
	tests := []struct {
		name    string
		status  corev1.PodStatus
		mention string
	}{
		{"no image", waiting("ImagePullBackOff", "", nil), "cannot get its image example.com/ocr"},
		{"no Secret", waiting("CreateContainerConfigError", `secret "db" not found`, nil), `secret "db" not found`},
		{"no memory", waiting("CrashLoopBackOff", "", &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}), "ran out of memory"},
		{"a crash", waiting("CrashLoopBackOff", "", &corev1.ContainerStateTerminated{ExitCode: 3, Message: "password"}), "logs p -c runtime"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			w := withoutPods(t)
			w.server()
			w.pod(test.status, func(*corev1.Pod) {})
			if message := readyMessage(w.await(v1alpha1.ReasonPodFailing, test.mention).Status.Conditions); strings.Contains(message, "password") {
				t.Errorf("the message quotes the container's output: %s", message)
			}
			w.server("image: example.com/corrected")
			w.await(v1alpha1.ReasonProgressing)
		})
	}
}

func TestAPodThatAdmissionRefusesIsExplained(t *testing.T) {
	w := withoutPods(t)
	w.server()
	deployment := get(w, "s", &appsv1.Deployment{})
	deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: 1, Conditions: []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Message: "exceeded quota: team"},
	}}
	w.must(cluster.Status().Update(t.Context(), deployment))
	w.await(v1alpha1.ReasonPodFailing, "exceeded quota: team")
}

func unschedulable(message string) corev1.PodStatus {
	return corev1.PodStatus{Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message},
	}}
}

func TestAnUnscheduledPodIsGivenTimeAndExplained(t *testing.T) {
	w := withoutPods(t)
	w.server("files: {}")
	w.pod(unschedulable("0/3 nodes are available: 3 Insufficient memory."), func(pod *corev1.Pod) { pod.Spec.NodeName = "" })
	server := w.await(v1alpha1.ReasonProgressing, "Insufficient memory")
	if !meta.IsStatusConditionTrue(server.Status.Conditions, v1alpha1.ConditionReconciling) || !w.exists("p", &corev1.Pod{}) {
		t.Errorf("conditions: %v", server.Status.Conditions)
	}
}

func TestAPinnedPodThatWaitsForAVanishedSiblingIsRecreated(t *testing.T) {
	w := withoutPods(t)
	w.server("files: {}")
	w.must(cluster.Create(t.Context(), kubetest.NewPod(get(w, "s", &appsv1.Deployment{}), "sibling")))
	w.await(v1alpha1.ReasonProgressing, "pod sibling")
	w.pod(unschedulable("1 node(s) didn't match pod affinity rules."), func(pod *corev1.Pod) { pod.Spec.NodeName = "" })
	w.await(v1alpha1.ReasonProgressing, "pod p cannot be scheduled")
	w.remove("sibling", &corev1.Pod{})
	w.awaitGone("p", &corev1.Pod{})
	w.awaitEvent(corev1.EventTypeNormal, "PodRecreated")
}

// reportingPod makes a ready pod that serves the current snapshot, and reports whatever is stored.
func (w *world) reportingPod() *atomic.Pointer[snapshot.Report] {
	report := new(atomic.Pointer[snapshot.Report])
	report.Store(&snapshot.Report{})
	hash := snapshot.Hash(get(w, "s-snapshot", &corev1.Secret{}).Data[layout.SnapshotKey])
	admin := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		current := *report.Load()
		current.Hash = hash
		_ = json.NewEncoder(response).Encode(current)
	}))
	w.t.Cleanup(admin.Close)
	w.readyPod(admin)
	return report
}

func (w *world) readyPod(admin *httptest.Server) {
	address, _ := admin.Listener.Addr().(*net.TCPAddr)
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(time.Now())}
	w.pod(corev1.PodStatus{PodIP: address.IP.String(), Conditions: []corev1.PodCondition{ready}}, func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{Name: render.AdminPortName, ContainerPort: int32(address.Port)}}
	})
}

func TestReadyWaitsForEachUpstream(t *testing.T) {
	w := withoutPods(t)
	w.tenant("main", "")
	w.tenant("demo", "")
	w.awaitTenant("demo", v1alpha1.ReasonUnused)
	w.server(twoTenants, whoami, "upstreams: [{name: crm, stdio: {command: [crm]}}]")
	report := w.reportingPod()
	w.await(v1alpha1.ReasonProgressing, "upstream crm")

	report.Store(&snapshot.Report{Upstreams: []snapshot.UpstreamReport{
		{Name: "crm", State: snapshot.UpstreamFailed, Message: "ImportError: " + strings.Repeat("я", 1<<20)},
	}})
	w.await(v1alpha1.ReasonUpstreamFailed, "upstream crm", "ImportError")

	report.Store(&snapshot.Report{Upstreams: []snapshot.UpstreamReport{{
		Name: "crm", State: snapshot.UpstreamReady, Tools: 4,
		Hidden:         []snapshot.HiddenTool{{Name: "login", Reason: "asks for a password"}},
		TenantProblems: map[string]string{"demo": "the token was refused"},
	}}})
	if status := w.await(v1alpha1.ReasonServing).Status; status.Tools != 5 || status.Upstreams[0].HiddenTools[0].Name != "login" {
		t.Errorf("status: %+v", status)
	}
	w.awaitTenant("demo", v1alpha1.ReasonUpstreamFailed, "upstream crm: the token was refused")
	w.awaitTenant("main", v1alpha1.ReasonActive)
}

func TestReadyWaitsForTheBucket(t *testing.T) {
	w := withoutPods(t)
	w.server()
	report := w.reportingPod()
	report.Store(&snapshot.Report{Files: snapshot.FilesReport{Pending: true}})
	w.await(v1alpha1.ReasonProgressing, "the bucket")
	report.Store(&snapshot.Report{Files: snapshot.FilesReport{Problem: "S3 answered 403 AccessDenied"}})
	w.await(v1alpha1.ReasonBucketFailed, "pod p", "403 AccessDenied", "spec.files.s3")
	report.Store(&snapshot.Report{})
	w.await(v1alpha1.ReasonServing)
}

func TestASnapshotThatAPodRejectsIsReported(t *testing.T) {
	w := withoutPods(t)
	w.server()
	w.reportingPod().Store(&snapshot.Report{Problem: "the file store is read-only"})
	w.await(v1alpha1.ReasonSnapshotRejected, "pod p", "read-only")
}

func TestAPodThatTheOperatorCannotAskIsStillToldOfChanges(t *testing.T) {
	w := withoutPods(t)
	w.server()
	unwilling := httptest.NewServer(http.NotFoundHandler())
	defer unwilling.Close()
	w.readyPod(unwilling)
	w.await(v1alpha1.ReasonPodFailing, "cannot ask pod p", "status 404")
	w.until("the pod is annotated", func() bool { return get(w, "p", &corev1.Pod{}).Annotations["evamcp.dev/snapshot"] != "" })
}
