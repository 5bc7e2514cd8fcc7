// Package argocd runs the example's health checks, as Argo CD does, on statuses that the operator wrote.
package argocd

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/test/kubetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func example(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../examples/argocd/" + name)
	must(t, err)
	return string(text)
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

// assess returns a health and its message, joined by a colon.
func assess(t *testing.T, object *unstructured.Unstructured) string {
	t.Helper()
	var settings corev1.ConfigMap
	must(t, yaml.UnmarshalStrict([]byte(example(t, "health.yaml")), &settings))
	// By default Argo CD leaves most of Lua's libraries closed.
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, object.Object))
	must(t, state.DoString(settings.Data["resource.customizations.health.evamcp.dev_"+object.GetKind()]))
	health := state.Get(-1)
	return fmt.Sprintf("%s: %s", state.GetField(health, "status"), state.GetField(health, "message"))
}

type world struct {
	*kubetest.Cluster
	t         *testing.T
	namespace string
}

func (w world) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: w.namespace, Name: name}
}

func (w world) apply(manifest string) {
	w.t.Helper()
	w.MustApply(w.t, w.namespace, manifest)
}

// await waits until a resource has a health, with a text in its message.
func (w world) await(kind, name, health, text string) {
	w.t.Helper()
	kubetest.Eventually(w.t, func() error {
		object := new(unstructured.Unstructured)
		object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		must(w.t, w.Get(w.t.Context(), w.key(name), object))
		if got := assess(w.t, object); !strings.HasPrefix(got, health+":") || !strings.Contains(got, text) {
			return fmt.Errorf("%s %s is %q, want %s with %q", kind, name, got, health, text)
		}
		return nil
	})
}

func TestHealth(t *testing.T) {
	cluster := kubetest.New(t)
	for name, story := range map[string]func(world){"of servers and tenants": serversAndTenants, "of jobs": jobs} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(world{cluster, t, cluster.Namespace(t)})
		})
	}
}

func serversAndTenants(w world) {
	server, north := example(w.t, "tenants-in-git/servers/reports.yaml"), example(w.t, "tenants-in-git/tenants/north.yaml")
	w.apply(server)
	w.apply(north)
	w.await("McpServer", "reports", "Progressing", "Waiting for the operator")
	w.await("McpTenant", "north", "Progressing", "Waiting for the operator")

	operator := w.StartOperator(w.t, w.namespace)
	w.await("McpServer", "reports", "Degraded", "main")
	w.apply(example(w.t, "tenants-in-git/tenants/main.yaml"))
	w.await("McpServer", "reports", "Progressing", "rolling out")
	w.RunPods(w.t, w.namespace)
	w.await("McpServer", "reports", "Healthy", "mcp.example.com/reports/mcp")
	w.await("McpTenant", "north", "Healthy", "")

	w.apply(strings.Replace(north, "name: region", "name: town", 1))
	w.await("McpTenant", "north", "Degraded", "region")
	w.await("McpServer", "reports", "Healthy", "")
	w.apply(north + "  suspended: true\n")
	w.await("McpTenant", "north", "Healthy", "suspended")

	w.apply(strings.Replace(server, "${tenant.name}", "${nobody.knows}", 1))
	w.await("McpServer", "reports", "Degraded", "nobody")
	w.apply(strings.Replace(server, "replicas: 2", "replicas: 0", 1))
	w.await("McpServer", "reports", "Healthy", "")

	// A status that describes an earlier spec says nothing of this one.
	operator.Stop()
	w.apply(server)
	w.await("McpServer", "reports", "Progressing", "Waiting for the operator")
}

const jobServer = `
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata: {name: work}
spec:
  tenants: {default: main}
  image: example.com/work:1
  tools:
    - {name: work, description: Работает., job: {run: ["true"]}}
`

func jobs(w world) {
	w.apply(example(w.t, "tenants-in-git/tenants/main.yaml"))
	w.apply(jobServer)
	operator := w.StartOperator(w.t, w.namespace)
	w.await("McpServer", "work", "Progressing", "rolling out")
	ring := w.keyRing("work")
	operator.Stop()
	first, second := w.submit(ring), w.submit(ring)
	w.await("McpJob", first, "Progressing", "Waiting for the operator")

	w.StartOperator(w.t, w.namespace)
	w.await("McpJob", first, "Progressing", "pod")
	w.complete(first)
	w.await("McpJob", first, "Healthy", "Succeeded")

	w.cancel(second)
	w.await("McpJob", second, "Healthy", "cancelled")

	stranger, err := seal.NewRing(seal.Keys{seal.NewKey(time.Now())})
	must(w.t, err)
	w.await("McpJob", w.submit(stranger), "Degraded", "not signed")
}

func (w world) keyRing(server string) *seal.Ring {
	var secret corev1.Secret
	must(w.t, w.Get(w.t.Context(), w.key(server+"-keys"), &secret))
	keys, err := seal.DecodeKeys(secret.Data[render.KeysKey])
	must(w.t, err)
	ring, err := seal.NewRing(keys)
	must(w.t, err)
	return ring
}

// submit creates a McpJob as the runtime does, and returns its name.
func (w world) submit(ring *seal.Ring) string {
	var tenant v1alpha1.McpTenant
	must(w.t, w.Get(w.t.Context(), w.key("main"), &tenant))
	ticket := job.Ticket{Server: "work", Tenant: "main", TenantUID: string(tenant.UID), Tool: "work", JobID: filestore.NewID(string(tenant.UID))}
	must(w.t, w.Create(w.t.Context(), &v1alpha1.McpJob{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: ticket.Name(), Labels: map[string]string{render.ManagedByLabel: render.Manager}},
		Spec: v1alpha1.McpJobSpec{
			Server: ticket.Server, Tenant: ticket.Tenant, TenantUID: ticket.TenantUID, Tool: ticket.Tool, JobID: ticket.JobID,
			Signature: ticket.Sign(ring), SubmittedAt: metav1.NowMicro(),
		},
	}))
	return ticket.Name()
}

// complete ends a batch Job as Kubernetes' own controller would.
func (w world) complete(name string) {
	const done = `{"status":{"startTime":"2026-01-01T00:00:00Z","completionTime":"2026-01-01T00:01:00Z","succeeded":1,
		"conditions":[{"type":"SuccessCriteriaMet","status":"True"},{"type":"Complete","status":"True"}]}}`
	batch := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: name}}
	must(w.t, w.Status().Patch(w.t.Context(), batch, client.RawPatch(types.MergePatchType, []byte(done))))
}

func (w world) cancel(name string) {
	cancelled := &v1alpha1.McpJob{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: name}}
	must(w.t, w.Patch(w.t.Context(), cancelled, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cancelled":true}}`))))
}
