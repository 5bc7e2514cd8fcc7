//go:build bench && cluster

package bench

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/test/e2e/harness"
)

func BenchmarkClusterApplyToReady(b *testing.B) {
	n := harness.NewNamespace(b)
	n.Apply(harness.Manifests(b, "examples/quickstart.yaml"))
	n.WaitReady("quickstart")
	var rendered appsv1.Deployment
	harness.Must(b, n.Get("quickstart", &rendered))

	round := 0
	timed := func(prefix string, manifests func(name string) string, wait func(name string)) func() float64 {
		return func() float64 {
			round++
			name := fmt.Sprint(prefix, round)
			text, start := manifests(name), time.Now()
			n.Apply(text)
			wait(name)
			return time.Since(start).Seconds()
		}
	}
	seconds := alternate(7,
		timed("server-", func(name string) string {
			return harness.Manifests(b, "examples/quickstart.yaml", "name: quickstart", "name: "+name, "host: ", "host: "+name+".")
		}, func(name string) { n.WaitReady(name) }),
		timed("bare-", func(name string) string { return bareDeployment(b, name, rendered) },
			func(name string) { harness.Pods(b, n.Name, name) }),
	)
	more := seconds[0] - seconds[1]
	record(row{
		Path: "From `kubectl apply` to Ready, image present", Baseline: fmt.Sprintf("a bare Deployment of the same pod: %.1f s", seconds[1]),
		Measured: fmt.Sprintf("%+.1f s", more), Target: "2 s more", Met: more <= 2,
	})
}

func BenchmarkClusterIdlePod(b *testing.B) {
	n := harness.NewNamespace(b)
	n.Apply(harness.Manifests(b, "examples/quickstart.yaml"))
	server := n.Server("quickstart")
	session := server.Connect(harness.Chat{Tenant: "main"})
	for range 1000 {
		_, err := session.TryText("get_report", harness.Args{"period": "январь"})
		harness.Must(b, err)
	}
	time.Sleep(settleTime)
	metrics := apptest.Do(b, http.MethodGet, "http://"+harness.PortForward(b, server.Pods()[0], layout.AdminPort)+layout.MetricsPath, nil, "").Body
	_, value, _ := strings.Cut(metrics, "\nprocess_resident_memory_bytes ")
	var resident float64
	_, err := fmt.Sscan(value, &resident)
	harness.Must(b, err)
	recordIdle("An idle runtime pod, after 1,000 calls", resident/(1<<20))
}

// bareDeployment runs a server's pod under labels that the operator does not watch.
func bareDeployment(b *testing.B, name string, rendered appsv1.Deployment) string {
	labels, template := map[string]string{"app": name}, rendered.Spec.Template
	template.Labels = labels
	text, err := yaml.Marshal(appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: template},
	})
	harness.Must(b, err)
	return string(text)
}

func BenchmarkClusterTenantChange(b *testing.B) {
	const tenants, changes = 10_000, 40
	n := harness.NewNamespace(b)
	tenant := func(i int) *v1alpha1.McpTenant {
		return &v1alpha1.McpTenant{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("tenant-%05d", i)}}
	}
	var creating errgroup.Group
	creating.SetLimit(16)
	for i := range tenants {
		creating.Go(func() error { return n.Client.Create(b.Context(), tenant(i)) })
	}
	harness.Must(b, creating.Wait())
	n.Apply(harness.Manifests(b, "examples/quickstart.yaml"))
	server := n.Server("quickstart")
	waitForTenantStatuses(b, n)

	seconds := make([]float64, changes)
	for i := range seconds {
		changed := tenant(i * tenants / changes)
		chat := harness.Chat{Tenant: changed.Name}
		harness.Must(b, server.Answers(chat, http.StatusOK)())
		harness.Must(b, n.Client.Patch(b.Context(), changed, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"suspended":true}}`))))
		seconds[i] = harness.Eventually(b, "the suspension", server.Answers(chat, http.StatusForbidden)).Seconds()
	}
	p95 := quantile(seconds, 0.95)
	record(row{
		Path:     "A tenant's change reaching traffic, with 10,000 tenants",
		Measured: fmt.Sprintf("%.1f s (median %.1f s)", p95, quantile(seconds, 0.5)), Target: "2 s at the 95th percentile", Met: p95 <= 2,
	})
}

// waitForTenantStatuses lets the operator finish writing the first status of each tenant.
func waitForTenantStatuses(b *testing.B, n *harness.Namespace) {
	var list v1alpha1.McpTenantList
	harness.Must(b, n.Client.List(b.Context(), &list))
	for i := 0; i < len(list.Items); i += 100 {
		harness.Eventually(b, "the status of "+list.Items[i].Name, func() error {
			var tenant v1alpha1.McpTenant
			if err := n.Get(list.Items[i].Name, &tenant); err != nil || len(tenant.Status.Servers) == 0 {
				return errors.Join(errors.New("it names no server"), err)
			}
			return nil
		})
	}
}
