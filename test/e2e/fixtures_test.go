//go:build e2e

// Package e2e tests the chart, the operator and the runtime together, on a real cluster.
// A test that stops or reinstalls the operator is not parallel, so it runs alone.
package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/test/e2e/harness"
)

const (
	exampleERP = "https://erp.example.com"
	// The backend, as pods and as the tests reach it.
	backendService = "http://erp.e2e-backend.svc"
	backendIngress = "http://erp.example.com"
)

var (
	asMain   = harness.Chat{Tenant: "main"}
	asBranch = harness.Chat{Tenant: "branch"}

	backendStarted sync.Once
)

func startBackend(t *testing.T) {
	t.Helper()
	backendStarted.Do(func() {
		harness.ApplyToCluster(t, harness.Manifests(t, "test/e2e/testdata/backend.yaml", "BACKEND_IMAGE", harness.LoadProgram(t, "test/e2e/backend")))
	})
	harness.Eventually(t, "the backend", func() error {
		_, err := harness.Fetch(t.Context(), backendIngress+"/arrivals/none")
		return err
	})
}

// deployQuickstart serves the README's example.
func deployQuickstart(t *testing.T, n *harness.Namespace) *harness.Server {
	t.Helper()
	n.Apply(harness.Manifests(t, "examples/quickstart.yaml"))
	return n.Server("quickstart")
}

// deployERP serves the REST example, with its files on a volume, over TLS and under a path.
func deployERP(t *testing.T, oldNew ...string) (*harness.Namespace, *harness.Server) {
	t.Helper()
	startBackend(t)
	n := harness.NewNamespace(t)
	n.CreateTLSSecret("mcp-tls")
	n.Apply(harness.Manifests(t, "examples/rest-api/*.yaml", append(oldNew, exampleERP, backendService,
		"cert-manager.io/cluster-issuer: letsencrypt", `traefik.ingress.kubernetes.io/router.tls: "true"`)...))
	return n, n.Server("erp")
}

// deployReports serves one tool to the REST example's tenants, from two replicas.
func deployReports(t *testing.T) (*harness.Namespace, *harness.Server) {
	t.Helper()
	startBackend(t)
	n := harness.NewNamespace(t)
	n.Apply(strings.Join([]string{
		harness.Manifests(t, "test/e2e/testdata/reports.yaml"),
		harness.Manifests(t, "examples/rest-api/tenants.yaml", exampleERP, backendService),
		harness.Manifests(t, "examples/rest-api/secrets.yaml", exampleERP, backendService),
	}, "\n---\n"))
	return n, n.Server("reports")
}

// report is what the backend saw of a call.
type report struct{ Backend, Credential, Period string }

// getReport checks that a call reaches the tenant's own backend with its own credential, and that its own answer comes back.
func getReport(session *harness.Session, tenant, period string) error {
	got, err := harness.TryCall[report](session, "get_report", harness.Args{"period": period})
	if want := (report{tenant, tenant, period}); err == nil && got != want {
		return fmt.Errorf("got the report %+v, want %+v", got, want)
	}
	return err
}

// heldCall is a call that the backend has received and not yet answered.
type heldCall struct {
	period string
	result <-chan error
}

func holdCall(t *testing.T, session *harness.Session, tenant string) heldCall {
	t.Helper()
	period := "held-" + rand.Text()
	call := heldCall{period, harness.Start(func() error { return getReport(session, tenant, period) })}
	harness.Eventually(t, "the call to reach the backend", func() error { return call.arrivedOnce(t) })
	return call
}

func (c heldCall) arrivedOnce(t *testing.T) error {
	count, err := harness.Fetch(t.Context(), backendIngress+"/arrivals/"+c.period)
	if err == nil && string(count) != "1" {
		return fmt.Errorf("the backend got the call %s times", count)
	}
	return err
}

func (c heldCall) release(t *testing.T) error {
	t.Helper()
	_, err := harness.Fetch(t.Context(), backendIngress+"/release/"+c.period)
	harness.Must(t, err)
	return harness.Await(t, "the released call", c.result)
}

// replicas are transports that each lead to one pod of a server.
type replicas []http.RoundTripper

func replicasOf(t *testing.T, server *harness.Server) (each replicas) {
	t.Helper()
	for _, pod := range server.Pods() {
		each = append(each, harness.Direct(harness.PortForward(t, pod, layout.MCPPort)))
	}
	return each
}

// answer returns a check that every replica answers a chat's handshake with a status.
func (r replicas) answer(server *harness.Server, chat harness.Chat, status int) func() error {
	return func() (err error) {
		for _, chat.Via = range r {
			err = errors.Join(err, server.Answers(chat, status)())
		}
		return err
	}
}

// keepsPods returns a check that no pod of the server has since been replaced or restarted.
func keepsPods(t *testing.T, server *harness.Server) (check func()) {
	t.Helper()
	describe := func(pods []corev1.Pod) (lives []string) {
		for _, pod := range pods {
			lives = append(lives, fmt.Sprint(pod.Name, " restarts: ", pod.Status.ContainerStatuses[0].RestartCount))
		}
		return lives
	}
	before := describe(server.Pods())
	return func() {
		if after := describe(server.Pods()); !slices.Equal(before, after) {
			t.Errorf("the pods were %q and are now %q", before, after)
		}
	}
}

func wantText(t *testing.T, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s is %q, want %q in it", what, got, part)
		}
	}
}
