//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/test/e2e/harness"
)

// jobTools join those of the example. The job "copy" waits until the test makes /tmp/go in its pod.
const jobTools = `
  tools:
    - name: shell
      description: Runs a script.
      inputSchema: {type: object, properties: {script: {type: string}}}
      command: {run: [sh, -c, "${args.script}"]}
    - name: copy
      description: Copies a file.
      job:
        upload: true
        run: [sh, -c, 'echo PROGRESS 50; until [ -e /tmp/go ]; do sleep 0.2; done; cp "$0" out/', "${files.upload.path}"]
    - {name: no_image, description: Fails., job: {run: ["true"], image: "evamcp.local/e2e/absent:1", pod: {imagePullPolicy: Never}}}
    - {name: no_node, description: Waits., job: {run: ["true"], pod: {nodeSelector: {gpu: "yes"}}}}
    - {name: no_memory, description: Fails., job: {run: [tail, /dev/zero], pod: {resources: {limits: {memory: 128Mi}}}}}
    - {name: no_time, description: Fails., timeout: 1s, job: {run: [sleep, "1000"], retries: 3}}
`

// documents is the example's server, and a chat of one tenant.
type documents struct {
	t       *testing.T
	n       *harness.Namespace
	server  *harness.Server
	session *harness.Session
}

func deployDocuments(t *testing.T) documents {
	t.Helper()
	n := harness.NewNamespace(t)
	n.Apply(harness.Manifests(t, "examples/documents/*.yaml",
		"registry.example.com/ocr:5", harness.OCR.Load(t), "\n  tools:\n", jobTools, "concurrentJobs: 4", "concurrentJobs: 10", "cpu: 250m", "cpu: 10m"))
	return documents{t: t, n: n, server: n.Server("documents")}.as("main")
}

func (d documents) as(tenant string) documents {
	d.session = d.server.Connect(harness.Chat{Tenant: tenant})
	return d
}

func (d documents) start(tool string) string {
	return harness.Call[harness.Upload](d.session, tool, nil).JobID
}

func (d documents) startWith(tool, name string, contents []byte) string {
	d.t.Helper()
	upload := harness.Call[harness.Upload](d.session, tool, harness.Args{"fileName": name})
	harness.Must(d.t, upload.Send(d.t.Context(), bytes.NewReader(contents)))
	return upload.JobID
}

func (d documents) await(id string, phase job.Phase, words string) (status job.Status) {
	d.t.Helper()
	harness.Eventually(d.t, fmt.Sprintf("a job to be %s, saying %q", phase, words), func() (err error) {
		status, err = harness.TryCall[job.Status](d.session, "get_job_status", harness.Args{"jobId": id})
		if err == nil && (status.Status != phase || !strings.Contains(status.Message+status.Error, words)) {
			err = fmt.Errorf("it is %+v", status)
		}
		return err
	})
	return status
}

func (d documents) result(id string) []byte {
	d.t.Helper()
	contents, err := harness.Fetch(d.t.Context(), d.await(id, job.Succeeded, "").DownloadURL)
	harness.Must(d.t, err)
	return contents
}

func (d documents) pods(id string) []corev1.Pod {
	var pods corev1.PodList
	harness.Must(d.t, d.n.Client.List(d.t.Context(), &pods, client.MatchingLabels{render.JobLabel: "documents-" + id}))
	return pods.Items
}

// runningPod waits for a pod of a job other than the one that is named.
func (d documents) runningPod(id, besides string) (name string) {
	d.t.Helper()
	harness.Eventually(d.t, "a job's pod to run", func() error {
		for _, pod := range d.pods(id) {
			if name = pod.Name; pod.Status.Phase == corev1.PodRunning && name != besides {
				return nil
			}
		}
		return fmt.Errorf("job %s has none", id)
	})
	d.await(id, job.Running, "")
	return name
}

// release does not check how kubectl ended, since the container may end before it does.
func (d documents) release(pod string) {
	_, _ = d.n.TryKubectl("exec", pod, "--container", render.WorkerContainer, "--", "touch", "/tmp/go")
}

func (d documents) awaitNothingLeft(id string) {
	d.t.Helper()
	harness.Eventually(d.t, "a job's pod and Secret to go", func() error {
		if left := d.n.Kubectl("get", "pods,secrets,jobs", "--output", "name", "--selector", render.JobLabel+"=documents-"+id); strings.Contains(left, id) {
			return fmt.Errorf("there is still %s", left)
		}
		return nil
	})
}

var original = bytes.Repeat([]byte("страница "), 100_000)

func TestF7_JobsRunEndAndExplainThemselves(t *testing.T) {
	t.Parallel()
	d := deployDocuments(t)
	branch := d.as("branch")
	scan, err := os.ReadFile(harness.Path("examples/documents/scan.png"))
	harness.Must(t, err)

	recognized := d.startWith("recognize_text", "скан 1.png", scan)
	killed, evicted, cancelled := d.startWith("copy", "a", original), d.startWith("copy", "b", original), d.startWith("copy", "c", original)
	revoked, queued := branch.startWith("copy", "d", original), branch.startWith("copy", "e", original)
	noImage, noNode, noMemory, noTime := d.start("no_image"), d.start("no_node"), d.start("no_memory"), d.start("no_time")

	killedPod, evictedPod := d.runningPod(killed, ""), d.runningPod(evicted, "")
	d.n.Kubectl("delete", "pod", killedPod, "--grace-period", "0", "--force")
	evictedMeta := metav1.ObjectMeta{Name: evictedPod, Namespace: d.n.Name}
	harness.Must(t, d.n.Client.SubResource("eviction").Create(t.Context(), &corev1.Pod{ObjectMeta: evictedMeta}, &policyv1.Eviction{ObjectMeta: evictedMeta}))
	d.await(evicted, job.Queued, "evicted")

	if text := string(d.result(recognized)); !strings.Contains(text, "Договор поставки подписан") {
		t.Errorf("Tesseract read %q", text)
	}
	harness.Eventually(t, "kubectl to show the job", func() error {
		if table := d.n.Kubectl("get", "mcpjobs"); !regexp.MustCompile(recognized + ` +documents +main +recognize_text +Succeeded`).MatchString(table) {
			return fmt.Errorf("it shows\n%s", table)
		}
		return nil
	})
	wantSandboxInPod(d, branch)

	d.await(noImage, job.Queued, "cannot be pulled")
	d.await(noNode, job.Queued, "cannot be scheduled")
	d.await(noMemory, job.Failed, "out of memory")
	d.await(noTime, job.Failed, "timeout of 1s")

	d.runningPod(cancelled, "")
	harness.Call[job.Status](d.session, "cancel_job", harness.Args{"jobId": cancelled})
	d.awaitNothingLeft(cancelled)

	branch.runningPod(revoked, "")
	branch.await(queued, job.Queued, "limits.concurrentJobs")
	d.n.Patch("mcptenant/branch", `{"spec": {"suspended": true}}`)
	d.awaitNothingLeft(revoked)
	d.awaitNothingLeft(queued)

	for id, lost := range map[string]string{killed: killedPod, evicted: evictedPod} {
		d.release(d.runningPod(id, lost))
		if !bytes.Equal(d.result(id), original) {
			t.Errorf("the result after losing pod %s differs", lost)
		}
	}
}

// wantSandboxInPod has one tenant's command look for what is not its own, while another tenant's runs.
func wantSandboxInPod(d, other documents) {
	d.t.Helper()
	held := harness.Start(func() error {
		_, err := other.session.TryText("shell", harness.Args{"script": "echo private > note; exec sleep 1000"})
		return err
	})
	pod := d.server.Pods()[0].Name
	var directory, process string
	harness.Eventually(d.t, "the other tenant's command", func() error {
		found, _ := d.n.TryKubectl("exec", pod, "--", "sh", "-c", `for p in /proc/[0-9]*; do [ -e $p/cwd/note ] && echo FOUND $(readlink $p/cwd) $p; done; true`)
		_, found, _ = strings.Cut(found, "FOUND")
		_, err := fmt.Sscan(found, &directory, &process)
		return err
	})
	for _, script := range []string{
		"cat " + layout.SnapshotDir + "/" + layout.SnapshotKey, "cat /var/run/secrets/kubernetes.io/serviceaccount/token", "ls " + layout.FilesDir,
		"cat " + directory + "/note", "cat " + process + "/environ", "cat /proc/1/environ", "ls " + layout.WorkDir,
	} {
		d.n.Kubectl("exec", pod, "--", "sh", "-c", script+" > /dev/null") // outside the sandbox, the same user can
		if text, err := d.session.TryText("shell", harness.Args{"script": script}); err == nil || !strings.Contains(err.Error(), "Permission denied") {
			d.t.Errorf("%s gave %.100q and the error %v", script, text, err)
		}
	}
	d.n.Kubectl("exec", pod, "--", "sh", "-c", "kill "+strings.TrimPrefix(process, "/proc/"))
	_ = harness.Await(d.t, "the other tenant's command", held)

	// The runtime is process 1, so what kubectl exec leaves behind is for it to reap.
	d.n.Kubectl("exec", pod, "--", "sh", "-c", "sleep 0.2 > /dev/null 2>&1 &")
	harness.Eventually(d.t, "the orphan to be reaped", func() error {
		if names, _ := d.n.TryKubectl("exec", pod, "--", "sh", "-c", "cat /proc/[0-9]*/comm"); strings.Contains(names, "sleep") || !strings.Contains(names, "runtime") {
			return fmt.Errorf("the processes are %q", names)
		}
		return nil
	})
}

func TestJobOutlivesTheRuntimeAndTheOperator(t *testing.T) {
	d := deployDocuments(t)
	id := d.startWith("copy", "оригинал.txt", original)
	pod := d.runningPod(id, "")

	harness.StopOperator(t)
	d.n.Kubectl("scale", "deployment/documents", "--replicas", "0")
	d.n.Kubectl("delete", "pods", "--selector", render.ComponentLabel+"=server", "--grace-period", "1")
	d.release(pod) // the program ends while nobody is there to take its result
	d.n.Kubectl("scale", "deployment/documents", "--replicas", "1")

	harness.Eventually(t, "the server to be back", d.server.Answers(harness.Chat{Tenant: "main"}, http.StatusOK))
	if !bytes.Equal(d.as("main").result(id), original) {
		t.Error("the result differs")
	}
	if pods := d.pods(id); len(pods) != 1 {
		t.Errorf("the job ran in %d pods", len(pods))
	}
}
