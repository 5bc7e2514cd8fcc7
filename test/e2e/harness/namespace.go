package harness

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
)

// exampleHost is the host in every example. Apply replaces it with the namespace's own.
const exampleHost = "mcp.example.com"

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Namespace is one test's part of the cluster. It enforces the restricted Pod Security level.
type Namespace struct {
	Name string
	// Host is the Ingress host that no other test uses.
	Host string
	// Client works within the namespace.
	Client client.Client

	t testing.TB
}

// NewNamespace returns a namespace that is deleted when the test ends. If the test fails, its state is logged first.
func NewNamespace(t testing.TB) *Namespace {
	t.Helper()
	cluster := Client(t)
	label := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "")
	created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "e2e-" + label[:min(len(label), 24)] + "-",
		Labels:       map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	Must(t, cluster.Create(t.Context(), created))
	n := &Namespace{Name: created.Name, Host: created.Name + domain, Client: client.NewNamespacedClient(cluster, created.Name), t: t}
	t.Cleanup(func() {
		if t.Failed() {
			n.logState()
		}
		// A namespace waits minutes before it deletes what is left after its pods.
		Must(t, n.Client.DeleteAllOf(context.Background(), &v1alpha1.McpServer{}))
		Must(t, cluster.Delete(context.Background(), created))
	})
	return n
}

func (n *Namespace) logState() {
	for _, args := range [][]string{
		{"get", "mcpservers,mcptenants,mcpjobs,pods", "--output", "wide"},
		{"get", "mcpservers", "--output", `jsonpath={range .items[*]}{.metadata.name}: {.status}{"\n"}{end}`},
		{"events", "--types", "Warning"},
		{"logs", "--selector", "app.kubernetes.io/instance", "--all-containers", "--prefix", "--tail", "15"},
	} {
		printed, err := n.TryKubectl(args...)
		if err != nil {
			printed = err.Error()
		}
		n.t.Logf("kubectl %s\n%s", strings.Join(args, " "), printed)
	}
	printed, _ := n.TryKubectl("logs", "--namespace", OperatorNamespace, "deployment/"+OperatorName, "--all-pods")
	ours := slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool { return !strings.Contains(line, n.Name) })
	n.t.Logf("the operator's last lines on this namespace\n%s", strings.Join(ours[max(0, len(ours)-10):], "\n"))
}

// TryKubectl runs kubectl in the namespace and returns what it printed.
func (n *Namespace) TryKubectl(args ...string) (string, error) {
	return run("", "kubectl", slices.Concat([]string{"--namespace", n.Name}, args)...)
}

// Kubectl is TryKubectl for a command that must succeed.
func (n *Namespace) Kubectl(args ...string) string {
	n.t.Helper()
	printed, err := n.TryKubectl(args...)
	Must(n.t, err)
	return printed
}

// Apply applies manifests, with mcp.example.com replaced by the namespace's host.
func (n *Namespace) Apply(manifests string) {
	n.t.Helper()
	_, err := run(strings.ReplaceAll(manifests, exampleHost, n.Host), "kubectl", "apply", "--namespace", n.Name, "--filename", "-")
	Must(n.t, err)
}

// Patch applies a JSON merge patch to a resource such as mcptenant/main.
func (n *Namespace) Patch(resource, patch string) {
	n.t.Helper()
	n.Kubectl("patch", resource, "--type", "merge", "--patch", patch)
}

// Get reads the named object into object.
func (n *Namespace) Get(name string, object client.Object) error {
	return n.Client.Get(n.t.Context(), client.ObjectKey{Name: name}, object)
}

// Manifests returns the repository's files that match a pattern such as examples/rest-api/*.yaml,
// with each old text replaced by the new one after it. An old text that is not there fails the test.
func Manifests(t testing.TB, pattern string, oldNew ...string) string {
	t.Helper()
	paths, err := filepath.Glob(Path(pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	documents := make([]string, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		Must(t, err)
		documents[i] = string(text)
	}
	manifests := strings.Join(documents, "\n---\n")
	for pair := range slices.Chunk(oldNew, 2) {
		if !strings.Contains(manifests, pair[0]) {
			t.Fatalf("%s no longer holds %q", pattern, pair[0])
		}
		manifests = strings.ReplaceAll(manifests, pair[0], pair[1])
	}
	return manifests
}
