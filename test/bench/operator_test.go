//go:build bench

package bench

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/test/kubetest"
)

const (
	fleetServers = 200
	fleetTenants = 10_000
	fleetServer  = `
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata: {name: server-%[1]d}
spec:
  tenants: {default: tenant-%[1]d, selector: {matchLabels: {group: "%[1]d"}}}
  ingress: {host: mcp.example.com, path: /server-%[1]d}
  httpBackends:
    - {name: erp, baseUrl: "${tenant.values.url}", headers: {Authorization: "Bearer ${tenant.values.token}"}}
  tools:
    - {name: get_report, description: Отчёт за период., http: {backend: erp, path: /report}}
`
)

// BenchmarkOperatorFleet runs the operator on 200 servers with 50 tenants each, all in one namespace.
// Each tenant has a Secret of its own.
func BenchmarkOperatorFleet(b *testing.B) {
	operator, cluster := program(b, "cmd/operator"), kubetest.New(b)
	namespace := cluster.Namespace(b)
	createFleet(b, cluster, namespace)
	kubeconfig, metrics := filepath.Join(b.TempDir(), "kubeconfig"), freeAddress(b)
	if err := os.WriteFile(kubeconfig, cluster.Environment.KubeConfig, 0o600); err != nil {
		b.Fatal(err)
	}
	b.Setenv("POD_NAMESPACE", "evamcp-system")
	start := time.Now()
	pid := startServer(b, metrics, operator, "--kubeconfig", kubeconfig, "--runtime-image", "example.com/runtime",
		"--metrics-bind-address", metrics, "--health-probe-bind-address", "0", "--log-level", "error")
	writes := func() float64 { return metricSum(b, metrics, "rest_client_requests_total{", `method="GET"`) }
	kubetest.Eventually(b, func() error {
		if writes() == 0 {
			return errors.New("the operator writes nothing")
		}
		return nil
	})
	settle(writes)
	for i := fleetTenants - 1; i >= 0; i -= 99 {
		cluster.AwaitTenant(b, namespace, fmt.Sprint("tenant-", i), v1alpha1.ReasonActive)
	}
	settle(writes)
	settled, cpu := time.Since(start), cpuTime(b, pid)

	// An annotation makes the operator look at each server again, as a resync does.
	before, passes := writes(), serverPasses(b, metrics)
	for i := range fleetServers {
		cluster.MustApply(b, namespace, strings.Replace(fmt.Sprintf(fleetServer, i), "metadata: {", "metadata: {annotations: {resync: now}, ", 1))
	}
	settle(func() float64 { return serverPasses(b, metrics) })
	if passes = serverPasses(b, metrics) - passes; passes < fleetServers {
		b.Fatalf("the resync took only %.0f passes", passes)
	}
	idle, peak := writes()-before, peakMiB(b, pid)
	record(row{
		Path:     "The operator with 200 servers and 10,000 tenants (envtest)",
		Measured: fmt.Sprintf("%.0f MiB at its peak, %.0f writes in a resync", peak, idle),
		Target:   "200 MiB, and no writes when idle", Met: peak <= 200 && idle == 0,
	})
	record(row{
		Path:     "The operator's first start with those, until every status is written",
		Measured: fmt.Sprintf("%.0f s, with %.0f s of its own CPU", settled.Seconds(), cpu.Seconds()),
	})
}

func createFleet(b *testing.B, cluster *kubetest.Cluster, namespace string) {
	var creating errgroup.Group
	creating.SetLimit(32)
	for i := range fleetTenants {
		name := fmt.Sprint("tenant-", i)
		meta := func() metav1.ObjectMeta {
			return metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: map[string]string{"group": strconv.Itoa(i % fleetServers)}}
		}
		token := &v1alpha1.ValueSource{SecretKeyRef: &v1alpha1.KeyRef{Name: name, Key: "token"}}
		for _, object := range []client.Object{
			&corev1.Secret{ObjectMeta: meta(), StringData: map[string]string{"token": fmt.Sprintf("%040d", i)}},
			&v1alpha1.McpTenant{ObjectMeta: meta(), Spec: v1alpha1.McpTenantSpec{DisplayName: "Организация " + name, Values: []v1alpha1.Value{
				{Name: "url", Value: "https://erp.example.com/" + name}, {Name: "token", ValueFrom: token},
			}}},
		} {
			creating.Go(func() error { return cluster.Create(b.Context(), object) })
		}
	}
	if err := creating.Wait(); err != nil {
		b.Fatal(err)
	}
	for i := range fleetServers {
		cluster.MustApply(b, namespace, fmt.Sprintf(fleetServer, i))
	}
}

// settle waits until a counter has stood still for three seconds.
func settle(counter func() float64) {
	for last, now := -1.0, counter(); now != last; last, now = now, counter() {
		time.Sleep(3 * time.Second)
	}
}

func serverPasses(b *testing.B, address string) float64 {
	return metricSum(b, address, `controller_runtime_reconcile_total{controller="mcpserver"`, `result="error"`)
}

// metricSum adds up the series that start with prefix, but for those with a label.
func metricSum(b *testing.B, address, prefix, without string) (sum float64) {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		b.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	for line := range strings.Lines(string(text)) {
		if err == nil && strings.HasPrefix(line, prefix) && !strings.Contains(line, without) {
			var value float64
			_, err = fmt.Sscan(line[strings.LastIndexByte(line, ' '):], &value)
			sum += value
		}
	}
	if err != nil {
		b.Fatal(err)
	}
	return sum
}
