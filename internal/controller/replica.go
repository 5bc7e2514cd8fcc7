package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
)

const (
	// snapshotAnnotation makes the kubelet refresh a pod's mounted Secret at once, where it would take a minute or more.
	snapshotAnnotation = "evamcp.dev/snapshot"
	// The kubelet may see the annotation before the Secret, so it is changed again, at doubling intervals.
	// By the last of them the kubelet's own sync has come round.
	firstNudgeInterval = 1500 * time.Millisecond
	maxNudges          = 7

	fastestPoll    = 100 * time.Millisecond
	slowestPoll    = 10 * time.Second
	reportTimeout  = 3 * time.Second
	maxReportSize  = 16 << 20
	replicaWorkers = 64 // they mostly wait, and pods that do not answer must leave some for the rest
)

// observation is what was last learnt from one pod.
type observation struct {
	asked bool
	// report is the last one that came, and failure says why the latest did not.
	report  snapshot.Report
	failure string

	// The pod has been waited for since a time, to serve a hash.
	awaited    string
	since      time.Time
	nudges     int
	lastNudged time.Time
}

func (o *observation) serves(hash string) bool {
	return o.report.Hash == hash && o.report.Problem == ""
}

type observations struct {
	mu    sync.Mutex
	byPod map[types.UID]observation
}

func (o *observations) get(pod *corev1.Pod) observation {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.byPod[pod.UID]
}

func (o *observations) set(pod *corev1.Pod, seen observation) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byPod == nil {
		o.byPod = map[types.UID]observation{}
	}
	o.byPod[pod.UID] = seen
}

func (o *observations) keepOnly(pods []corev1.Pod) {
	o.mu.Lock()
	defer o.mu.Unlock()
	maps.DeleteFunc(o.byPod, func(uid types.UID, _ observation) bool {
		return !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.UID == uid })
	})
}

// replicaReconciler gets the current snapshot into each pod of each server, and collects the pod's report.
type replicaReconciler struct {
	client client.Client
	known  *registry
	http   *http.Client
}

func setupReplicas(mgr manager.Manager, known *registry) error {
	return builder.ControllerManagedBy(mgr).
		Named("replica").
		For(&corev1.Pod{}, builder.WithPredicates(predicate.NewPredicateFuncs(isReplica))).
		WatchesRawSource(&known.wakeReplica).
		WithOptions(withWorkers(replicaWorkers)).
		Complete(&replicaReconciler{client: mgr.GetClient(), known: known, http: &http.Client{
			// No proxy, and no connection kept for each of a thousand pods.
			Transport:     &http.Transport{DisableKeepAlives: true},
			Timeout:       reportTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}})
}

func (r *replicaReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	pod := new(corev1.Pod)
	if err := r.client.Get(ctx, request.NamespacedName, pod); err != nil || pod.Status.PodIP == "" || finished(pod) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	state := r.known.get(serverKey(pod))
	if state == nil || state.published.Load() == nil {
		return reconcile.Result{}, nil // the first publication wakes us
	}
	published := state.published.Load()
	before := state.replicas.get(pod)
	seen := before
	if seen.awaited != published.hash {
		seen.awaited, seen.since, seen.nudges = published.hash, time.Now(), 0
	}
	// Nudge before asking: a new snapshot is known not to be there, and a slow pod must not delay it.
	err := r.nudge(ctx, pod, &seen)
	r.ask(ctx, pod, published, &seen)
	if seen.serves(published.hash) && !slices.ContainsFunc(seen.report.Upstreams, isUnready) && seen.report.Files == (snapshot.FilesReport{}) {
		seen.awaited = ""
	}
	state.replicas.set(pod, seen)
	if !before.asked || before.failure != seen.failure || !reflect.DeepEqual(before.report, seen.report) {
		r.known.wakeServer.wake(state.key)
	}
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if seen.awaited == "" {
		return reconcile.Result{RequeueAfter: slowestPoll}, nil
	}
	return reconcile.Result{RequeueAfter: min(max(time.Since(seen.since)/20, fastestPoll), slowestPoll)}, nil
}

func isUnready(upstream snapshot.UpstreamReport) bool {
	return upstream.State != snapshot.UpstreamReady
}

func (r *replicaReconciler) nudge(ctx context.Context, pod *corev1.Pod, seen *observation) error {
	starting := !seen.asked || seen.failure != "" && !isReady(pod)
	tooSoon := seen.nudges > 0 && time.Since(seen.lastNudged) < firstNudgeInterval<<(seen.nudges-1)
	if starting || tooSoon || seen.nudges >= maxNudges || seen.serves(seen.awaited) {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"%s %d"}}}`, snapshotAnnotation, seen.awaited, time.Now().UnixMilli())
	if err := r.client.Patch(ctx, pod, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("annotate the pod: %w", err)
	}
	seen.nudges++
	seen.lastNudged = time.Now()
	return nil
}

func (r *replicaReconciler) ask(ctx context.Context, pod *corev1.Pod, published *publication, seen *observation) {
	report, err := r.fetchReport(ctx, pod, published.snapshot.Keys)
	seen.asked, seen.failure = true, ""
	if netErr, isNet := errors.AsType[net.Error](err); isNet && netErr.Timeout() {
		seen.failure = "no answer came in " + reportTimeout.String()
	} else if opErr, isOp := errors.AsType[*net.OpError](err); isOp {
		seen.failure = opErr.Err.Error() // without our own port, which differs each time
	} else if err != nil {
		seen.failure = err.Error()
	} else {
		seen.report = report
	}
}

func (r *replicaReconciler) fetchReport(ctx context.Context, pod *corev1.Pod, keys seal.Keys) (report snapshot.Report, err error) {
	ring, err := seal.NewRing(keys)
	if err != nil {
		return report, err
	}
	address := net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(adminPort(pod)))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+layout.StatusPath, nil)
	if err != nil {
		return report, err
	}
	request.Header.Set("Authorization", "Bearer "+ring.Seal(snapshot.ReportPurpose, nil))
	response, err := r.http.Do(request)
	if err != nil {
		return report, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return report, fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxReportSize)).Decode(&report)
	return report, err
}

// adminPort is read from the pod, which an earlier release may have made.
func adminPort(pod *corev1.Pod) int {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if container.Name == render.RuntimeContainer && port.Name == render.AdminPortName {
				return int(port.ContainerPort)
			}
		}
	}
	return layout.AdminPort
}
