package kubetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/runtime/layout"
)

// Node stands in for the Deployment controller and the kubelet. Each server's pods pass the API server's
// admission and run the real runtime, within the test. As on a real node in the short run, a pod's
// mounted snapshot is refreshed only when its annotations change.
type Node struct {
	cluster   *Cluster
	namespace string
	dir       string

	mu   sync.Mutex
	pods map[string]*runningPod
	held map[string]bool
	made int
}

type runningPod struct {
	server, template, url, snapshotPath string
	annotations                         map[string]string
	stop                                func() error
}

// RunPods runs the pods of a namespace's servers until the test ends.
func (c *Cluster) RunPods(t testing.TB, namespace string) *Node {
	t.Helper()
	node := &Node{cluster: c, namespace: namespace, dir: t.TempDir(), pods: map[string]*runningPod{}, held: map[string]bool{}}
	stopped := make(chan error)
	go func() {
		var last error
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			if err := node.sync(ctx); ctx.Err() == nil {
				last = err
			}
		}
		stopped <- last
	}()
	t.Cleanup(func() {
		if err := <-stopped; t.Failed() {
			t.Logf("the node's last error: %v", err)
		}
		for _, pod := range node.pods {
			if err := pod.stop(); err != nil {
				t.Error(err)
			}
		}
	})
	return node
}

// Origins returns the scheme, host and port of each of a server's pods, by pod name.
func (n *Node) Origins(server string) map[string]string {
	n.mu.Lock()
	defer n.mu.Unlock()
	origins := map[string]string{}
	for name, pod := range n.pods {
		if pod.server == server {
			origins[name] = pod.url
		}
	}
	return origins
}

// Hold makes the kubelet miss the changes to a pod's annotations, or see them again.
func (n *Node) Hold(pod string, held bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.held[pod] = held
}

func (n *Node) sync(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	var deployments appsv1.DeploymentList
	var pods corev1.PodList
	err := errors.Join(n.cluster.List(ctx, &deployments, client.InNamespace(n.namespace)), n.cluster.List(ctx, &pods, client.InNamespace(n.namespace)))
	for _, pod := range pods.Items {
		if running := n.pods[pod.Name]; running != nil && !maps.Equal(running.annotations, pod.Annotations) {
			if running.annotations = pod.Annotations; !n.held[pod.Name] {
				err = errors.Join(err, n.mount(ctx, running))
			}
		}
	}
	for i := range deployments.Items {
		err = errors.Join(err, n.roll(ctx, &deployments.Items[i]))
	}
	return err
}

func (n *Node) roll(ctx context.Context, deployment *appsv1.Deployment) error {
	wanted, have := *deployment.Spec.Replicas, int32(0)
	var surplus []string
	for _, name := range slices.Sorted(maps.Keys(n.pods)) {
		switch pod := n.pods[name]; {
		case pod.server != deployment.Name:
		case have < wanted && pod.template == render.Digest(deployment.Spec.Template):
			have++
		default:
			surplus = append(surplus, name)
		}
	}
	for ; have < wanted; have++ {
		if err := n.start(ctx, deployment); err != nil {
			return err
		}
	}
	for _, name := range surplus {
		pod := new(corev1.Pod)
		pod.Name, pod.Namespace = name, n.namespace
		if err := errors.Join(n.cluster.Delete(ctx, pod, client.GracePeriodSeconds(0)), n.pods[name].stop()); err != nil {
			return err
		}
		delete(n.pods, name)
	}
	if deployment.Status.ObservedGeneration == deployment.Generation {
		return nil
	}
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation, Replicas: wanted, UpdatedReplicas: wanted, ReadyReplicas: wanted, AvailableReplicas: wanted,
	}
	return n.cluster.Status().Update(ctx, deployment)
}

// NewPod is a pod of a Deployment, on a node.
func NewPod(deployment *appsv1.Deployment, name string) *corev1.Pod {
	template := deployment.Spec.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name, pod.Namespace, pod.Spec.NodeName = name, deployment.Namespace, "node"
	return pod
}

func (n *Node) start(ctx context.Context, deployment *appsv1.Deployment) error {
	n.made++
	pod := NewPod(deployment, fmt.Sprintf("%s-%03d", deployment.Name, n.made))
	running := &runningPod{
		server: deployment.Name, template: render.Digest(deployment.Spec.Template), annotations: maps.Clone(pod.Annotations),
		snapshotPath: filepath.Join(n.dir, pod.Name, layout.SnapshotKey),
	}
	if err := errors.Join(os.Mkdir(filepath.Dir(running.snapshotPath), 0o700), n.mount(ctx, running)); err != nil {
		return err
	}
	adminPort, err := n.serve(ctx, running)
	if err != nil {
		return err
	}
	ports := pod.Spec.Containers[0].Ports
	ports[slices.IndexFunc(ports, func(port corev1.ContainerPort) bool { return port.Name == render.AdminPortName })].ContainerPort = adminPort
	if err = n.cluster.Create(ctx, pod); err == nil {
		pod.Status.Phase, pod.Status.PodIP = corev1.PodRunning, "127.0.0.1"
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		err = n.cluster.Status().Update(ctx, pod)
	}
	if err != nil {
		return errors.Join(err, running.stop())
	}
	n.pods[pod.Name] = running
	return nil
}

func (n *Node) mount(ctx context.Context, pod *runningPod) error {
	var secret corev1.Secret
	if err := n.cluster.Get(ctx, client.ObjectKey{Namespace: n.namespace, Name: pod.server + "-snapshot"}, &secret); err != nil {
		return err
	}
	draft := pod.snapshotPath + ".new"
	return errors.Join(os.WriteFile(draft, secret.Data[layout.SnapshotKey], 0o600), os.Rename(draft, pod.snapshotPath))
}

func (n *Node) serve(ctx context.Context, pod *runningPod) (adminPort int32, err error) {
	loopback := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}
	mcp, mcpErr := net.ListenTCP("tcp", loopback)
	admin, adminErr := net.ListenTCP("tcp", loopback)
	files, work := filepath.Join(n.dir, "files-"+pod.server), filepath.Dir(pod.snapshotPath)+"-work"
	if err := errors.Join(mcpErr, adminErr, os.MkdirAll(files, 0o700), os.Mkdir(work, 0o700)); err != nil {
		return 0, err
	}
	runtime, err := app.New(app.Options{FilesDir: files, WorkDir: work, Log: slog.New(slog.DiscardHandler), Audit: io.Discard})
	if err != nil {
		return 0, err
	}
	runtime.Follow(pod.snapshotPath)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() { served <- runtime.Serve(ctx, app.Listeners{MCP: mcp, Admin: admin}) }()
	pod.url = "http://" + mcp.Addr().String()
	pod.stop = sync.OnceValue(func() error {
		cancel()
		return errors.Join(<-served, runtime.Close())
	})
	address, _ := admin.Addr().(*net.TCPAddr)
	return int32(address.Port), nil
}
