//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/test/e2e/harness"
)

var gatewayInstalled sync.Once

// installGateway adds the Gateway API to a cluster whose operator is already running.
func installGateway(t *testing.T) {
	t.Helper()
	harness.Client(t)
	gatewayInstalled.Do(func() {
		module := harness.Run(t, "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api")
		harness.Run(t, "kubectl", "apply", "--server-side", "--filename", filepath.Join(module, "config/crd/standard"))
		harness.Run(t, "kubectl", "wait", "--for", "condition=Established", "crd", "--all")
		harness.ApplyToCluster(t, harness.Manifests(t, "test/e2e/testdata/gateway.yaml"))
	})
}

func TestHTTPRouteServesTheQuickstart(t *testing.T) {
	t.Parallel()
	installGateway(t)
	n := harness.NewNamespace(t)
	n.Apply(harness.Manifests(t, "examples/quickstart.yaml", "  ingress:", "  httpRoute:\n    parentRefs: [{name: public, namespace: gateways}]"))
	server := n.Server("quickstart")

	wantEqual(t, "the routes", n.Kubectl("get", "ingresses,httproutes", "--output", "name"), "httproute.gateway.networking.k8s.io/quickstart")
	checkQuickstart(t, server, asMain)
	checkQuickstart(t, server, harness.Chat{Tenant: "demo", SSE: true})
}

func waitReplicas(n *harness.Namespace, server *harness.Server, want int32) {
	n.WaitStatus(server.Name, fmt.Sprint("to have ", want, " replicas"), func(status v1alpha1.McpServerStatus) bool {
		return status.Replicas == want && status.ReadyReplicas == want
	})
}

func TestProductionExample(t *testing.T) {
	t.Parallel()
	installGateway(t)
	n := harness.NewNamespace(t)
	n.Apply(harness.Manifests(t, "examples/production/*.yaml",
		"publicBaseUrl: https:", "publicBaseUrl: http:", // nothing further out ends TLS here
		"{kubernetes.io/metadata.name: gateways}", "{}")) // nor does Traefik run in that namespace
	server := n.Server("reports")
	main, trial := server.Connect(asMain), server.Connect(harness.Chat{Tenant: "trial"})

	t.Log("the autoscaler raises the server to its minimum, through the scale subresource")
	waitReplicas(n, server, 2)
	n.Kubectl("delete", "horizontalpodautoscaler", "reports")
	n.Kubectl("scale", "mcpserver", "reports", "--replicas", "3")
	waitReplicas(n, server, 3)
	n.Kubectl("get", "networkpolicy,poddisruptionbudget", "reports")

	t.Log("one tenant's denied tools and limits are its own")
	if text, err := trial.TryText("create_note", nil); err == nil {
		t.Errorf("the denied tool answered %s", text)
	}
	harness.Eventually(t, "the tenant's limit", func() error {
		for range 30 {
			if _, err := trial.TryText("ping", nil); err != nil {
				wantText(t, "the refusal", err.Error(), "callsPerSecond")
				return nil
			}
		}
		return errors.New("no call was refused")
	})
	wantEqual(t, "the other tenant's result", harness.Call[map[string]bool](main, "create_note", nil), map[string]bool{"created": true})
}

func TestTwoServersShareAHostButNotAPath(t *testing.T) {
	t.Parallel()
	n := harness.NewNamespace(t)
	apply := func(name, path string) {
		n.Apply(harness.Manifests(t, "examples/quickstart.yaml", "name: quickstart", "name: "+name,
			"host: mcp.example.com", "host: mcp.example.com\n    path: "+path, "period: ${args.period}", "server: "+name))
	}
	wantOwnAnswer := func(server *harness.Server) {
		got := harness.Call[map[string]string](server.Connect(asMain), "get_report", harness.Args{"period": "2026"})
		wantEqual(t, "the server that answers at "+server.URL, got["server"], server.Name)
	}
	apply("first", "/reports")
	apply("second", "/reports-2")
	first, second := n.Server("first"), n.Server("second")
	wantOwnAnswer(first)
	wantOwnAnswer(second)
	harness.Must(t, second.Answers(harness.Chat{Tenant: "main", Token: first.Token}, http.StatusUnauthorized)())

	apply("third", "/reports")
	wantText(t, "the condition", n.WaitReason("third", v1alpha1.ReasonPathConflict), "first", "/reports")
	if routes := n.Kubectl("get", "ingresses", "--output", "name"); strings.Contains(routes, "third") {
		t.Errorf("the loser has a route: %s", routes)
	}
	wantOwnAnswer(first)

	n.Kubectl("delete", "mcpserver", "first")
	wantOwnAnswer(n.Server("third"))
}
