//go:build e2e

package e2e

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/test/e2e/harness"
)

// Each half of a transfer is larger than the buffers on its way, so the pod is truly in the middle of it.
const halfTransfer = 16 << 20

// workInFlight is one pod in the middle of calls, streams and an upload.
type workInFlight struct {
	namespace *harness.Namespace
	server    *harness.Server
	session   *harness.Session

	call, streamCall heldCall
	idleStreamEnded  <-chan error

	upload     harness.Upload
	uploadRest *io.PipeWriter
	uploaded   <-chan error

	download harness.Download
}

var uploadHalf = bytes.Repeat([]byte("half"), halfTransfer/4)

func startWork(t *testing.T) *workInFlight {
	t.Helper()
	n, server := deployERP(t, "replicas: 2", "replicas: 1")
	// The client would close itself if it reopened its stream while the server has no pod.
	w := &workInFlight{namespace: n, server: server, session: server.Connect(harness.Chat{Tenant: "main", NoStream: true})}
	w.upload, w.download = createUpload(w.session), exportReport(w.session, 2*halfTransfer/len("main"))

	var content *io.PipeReader
	content, w.uploadRest = io.Pipe()
	w.uploaded = harness.Start(func() error {
		defer func() { _ = content.Close() }()
		return w.upload.Send(t.Context(), content)
	})
	_, err := w.uploadRest.Write(uploadHalf)
	harness.Must(t, err)

	stream := harness.Chat{Tenant: "main", SSE: true}
	w.idleStreamEnded = harness.Start(server.Connect(stream).Wait)
	w.call, w.streamCall = holdCall(t, w.session, "main"), holdCall(t, server.Connect(stream), "main")
	return w
}

func (w *workInFlight) finishUpload(t *testing.T) error {
	t.Helper()
	go func() {
		_, err := w.uploadRest.Write(uploadHalf)
		w.uploadRest.CloseWithError(err)
	}()
	return harness.Await(t, "the upload", w.uploaded)
}

func wantWholeDownload(t *testing.T, content []byte, err error) {
	t.Helper()
	if err != nil || string(content) != strings.Repeat("main", 2*halfTransfer/len("main")) {
		t.Errorf("the download gave %d bytes and the error %v", len(content), err)
	}
}

func TestRolloutFinishesCallsStreamsAndTransfers(t *testing.T) {
	t.Parallel()
	w := startWork(t)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.download.URL, nil)
	harness.Must(t, err)
	downloading, err := harness.Open(request)
	harness.Must(t, err)

	w.server.Rollout()
	// That is the sign that the old pod has been told to stop.
	_ = harness.Await(t, "the idle stream", w.idleStreamEnded)

	harness.Must(t, w.call.release(t))
	harness.Must(t, w.streamCall.release(t))
	harness.Must(t, w.finishUpload(t))
	content, err := io.ReadAll(downloading)
	wantWholeDownload(t, content, err)

	w.server.WaitDrained()
	wantAttached(t, w.session, w.upload, bytes.Repeat(uploadHalf, 2))
}

func TestKilledPodFailsItsWorkPlainlyAndLosesNothingElse(t *testing.T) {
	t.Parallel()
	w := startWork(t)

	// The pod cannot drain in time, so the kubelet sends SIGKILL.
	w.namespace.Kubectl("delete", "pod", w.server.Pods()[0].Name, "--grace-period", "1")

	for _, call := range []heldCall{w.call, w.streamCall} {
		if harness.Await(t, "the call", call.result) == nil {
			t.Error("a call that the backend never answered has succeeded")
		}
	}
	_ = harness.Await(t, "the idle stream", w.idleStreamEnded)
	if w.finishUpload(t) == nil {
		t.Error("the cut upload has succeeded")
	}

	// Traefik answers 404 for a Service with no ready pod, and the client would take that for the end of its session.
	w.server.Pods()
	harness.Eventually(t, "the route to the new pod", w.server.Answers(asMain, http.StatusOK))
	harness.Eventually(t, "the session to go on in the new pod", func() error { return getReport(w.session, "main", "after") })
	harness.Must(t, w.call.arrivedOnce(t))
	if got, err := attach(w.session, w.upload); err == nil {
		t.Errorf("half of a file is visible: %+v", got)
	}
	harness.Must(t, w.upload.Send(t.Context(), bytes.NewReader(uploadHalf)))
	wantAttached(t, w.session, w.upload, uploadHalf)
	content, err := harness.Fetch(t.Context(), w.download.URL)
	wantWholeDownload(t, content, err)
}

func TestEvictionsTakeOnePodAtATimeAndLoseNoCall(t *testing.T) {
	t.Parallel()
	n, server := deployReports(t)
	pods := server.Pods()
	load := lightLoad(t, server)
	evict := func(index int) error {
		return n.Client.SubResource("eviction").Create(t.Context(), &pods[index], &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pods[index].Name}})
	}

	harness.Eventually(t, "the first eviction", func() error { return evict(0) })
	if err := evict(1); !apierrors.IsTooManyRequests(err) {
		t.Fatalf("evicting the last ready pod gave %v, want the budget's refusal", err)
	}
	harness.Eventually(t, "the second eviction", func() error { return client.IgnoreNotFound(evict(1)) })
	server.WaitDrained()
	load.stop()
}
