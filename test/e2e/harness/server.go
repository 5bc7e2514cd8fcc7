package harness

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
)

// Server is a McpServer as its callers know it.
type Server struct {
	Name string
	// URL is its Streamable HTTP address.
	URL   string
	Token string

	namespace *Namespace
	t         testing.TB
}

// Server waits until a McpServer with an Ingress or route and a generated token is ready and answers there.
func (n *Namespace) Server(name string) *Server {
	n.t.Helper()
	ready := n.WaitReady(name)
	s := &Server{Name: name, URL: ready.Status.URL, Token: n.Token(name), namespace: n, t: n.t}
	Eventually(n.t, "the route to "+s.URL, func() error {
		session, err := s.TryConnect(Chat{})
		if err != nil {
			return err
		}
		return session.Close()
	})
	return s
}

// Token returns the token that the operator generated for a McpServer.
func (n *Namespace) Token(server string) string {
	n.t.Helper()
	var secret corev1.Secret
	Must(n.t, n.Get(server+"-token", &secret))
	return strings.TrimSpace(string(secret.Data["token"]))
}

// WaitReady waits until a McpServer is ready with its present spec.
func (n *Namespace) WaitReady(name string) *v1alpha1.McpServer {
	n.t.Helper()
	return n.WaitStatus(name, "to be ready", func(status v1alpha1.McpServerStatus) bool {
		return meta.IsStatusConditionTrue(status.Conditions, "Ready")
	})
}

// WaitReason waits until a condition of a McpServer gives a reason, and returns its message.
func (n *Namespace) WaitReason(name, reason string) (message string) {
	n.t.Helper()
	n.WaitStatus(name, "to say "+reason, func(status v1alpha1.McpServerStatus) bool {
		for _, condition := range status.Conditions {
			if condition.Reason == reason {
				message = condition.Message
				return true
			}
		}
		return false
	})
	return message
}

// WaitStatus waits until the status of a McpServer describes its present spec and is as wanted.
func (n *Namespace) WaitStatus(name, what string, wanted func(v1alpha1.McpServerStatus) bool) (server *v1alpha1.McpServer) {
	n.t.Helper()
	Eventually(n.t, "the McpServer "+name+" "+what, func() error {
		server = new(v1alpha1.McpServer)
		if err := n.Get(name, server); err != nil {
			return err
		}
		if server.Status.ObservedGeneration != server.Generation || !wanted(server.Status) {
			return fmt.Errorf("at generation %d its status is %+v", server.Generation, server.Status)
		}
		return nil
	})
	return server
}

// Pods waits until the server's Deployment has settled, and returns its pods that are not being deleted.
func (s *Server) Pods() []corev1.Pod {
	s.t.Helper()
	return Pods(s.t, s.namespace.Name, s.Name)
}

// Pods waits until a Deployment has settled, and returns its pods that are not being deleted.
func Pods(t testing.TB, namespace, name string) (pods []corev1.Pod) {
	t.Helper()
	Eventually(t, "the Deployment "+name+" to settle", func() error {
		var deployment appsv1.Deployment
		var list corev1.PodList
		if err := Client(t).Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &deployment); err != nil {
			return err
		}
		if err := Client(t).List(t.Context(), &list, client.InNamespace(namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels)); err != nil {
			return err
		}
		pods = slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		want, status := *deployment.Spec.Replicas, deployment.Status
		if status.ObservedGeneration != deployment.Generation || status.UpdatedReplicas != want || status.Replicas != want ||
			len(pods) != int(want) || slices.ContainsFunc(pods, notReady) {
			return fmt.Errorf("it has %d pods, and its status is %+v", len(pods), status)
		}
		return nil
	})
	return pods
}

func notReady(pod corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

// Rollout replaces every pod, and returns when the new ones are ready. The old ones may still be draining.
func (s *Server) Rollout() {
	s.t.Helper()
	before := s.Pods()
	s.namespace.Kubectl("rollout", "restart", "deployment", s.Name)
	for _, pod := range s.Pods() {
		if slices.ContainsFunc(before, func(old corev1.Pod) bool { return old.UID == pod.UID }) {
			s.t.Fatalf("the pod %s outlived the rollout", pod.Name)
		}
	}
}

// WaitDrained waits until no pod of the server is being deleted.
func (s *Server) WaitDrained() {
	s.t.Helper()
	Eventually(s.t, "the old pods to end", func() error {
		var pods corev1.PodList
		if err := s.namespace.Client.List(s.t.Context(), &pods, client.MatchingLabels{"app.kubernetes.io/instance": s.Name}); err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil {
				return fmt.Errorf("%s is still there", pod.Name)
			}
		}
		return nil
	})
}
