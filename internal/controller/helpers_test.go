package controller_test

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/test/kubetest"
)

var cluster *kubetest.Cluster

func TestMain(m *testing.M) {
	// Fuzzing needs no cluster, and each of its workers would start one.
	if flag.Parse(); flag.Lookup("test.fuzz").Value.String() != "" {
		os.Exit(m.Run())
	}
	var err error
	if cluster, err = kubetest.Start(); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if err := cluster.Stop(); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

// Parts of a spec. The server of every test is named s.
const (
	twoTenants = "tenants: {default: main}"
	whoami     = `tools: [{name: whoami, description: d, result: "${tenant.id}"}]`
	broken     = `tools: [{name: whoami, description: d, result: "${tenant.nope}"}]`
	valueTool  = `tools: [{name: whoami, description: d, result: "${tenant.values.v}"}]`
	fileTool   = `tools: [{name: whoami, description: d, fileInputs: [scan], result: "${files.scan.name}"}]`
)

// world is a namespace with an operator of its own.
type world struct {
	t         *testing.T
	namespace string
	operator  *kubetest.Operator
	node      *kubetest.Node
}

// withoutPods is a world in which no pod runs unless the test makes one.
func withoutPods(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	namespace := cluster.Namespace(t)
	return &world{t: t, namespace: namespace, operator: cluster.StartOperator(t, namespace)}
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := withoutPods(t)
	w.node = cluster.RunPods(t, w.namespace)
	return w
}

// serving is a world with the tenants main and demo, whose server is Ready.
func serving(t *testing.T, spec ...string) *world {
	t.Helper()
	w := newWorld(t)
	w.tenant("main", "")
	w.tenant("demo", "")
	w.server(spec...)
	w.await(v1alpha1.ReasonServing)
	return w
}

func (w *world) apply(format string, args ...any) {
	w.t.Helper()
	cluster.MustApply(w.t, w.namespace, fmt.Sprintf(format, args...))
}

func (w *world) server(spec ...string) { w.t.Helper(); w.namedServer("s", spec...) }

func (w *world) namedServer(name string, spec ...string) {
	w.t.Helper()
	w.apply("{apiVersion: evamcp.dev/v1alpha1, kind: McpServer, metadata: {name: %s}, spec: {%s}}", name, strings.Join(spec, ", "))
}

func (w *world) tenant(name, spec string) {
	w.t.Helper()
	w.apply("{apiVersion: evamcp.dev/v1alpha1, kind: McpTenant, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func (w *world) secret(name, key, text string) {
	w.t.Helper()
	w.apply("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s: %q}}", name, key, text)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: w.namespace, Name: name}
}

// get waits until an object exists, and reads it into object.
func get[T client.Object](w *world, name string, object T) T {
	w.t.Helper()
	kubetest.Eventually(w.t, func() error { return cluster.Get(w.t.Context(), w.key(name), object) })
	return object
}

func (w *world) awaitGone(name string, object client.Object) {
	w.t.Helper()
	w.until(fmt.Sprintf("%T %s is gone", object, name), func() bool { return !w.exists(name, object) })
}

func (w *world) exists(name string, object client.Object) bool {
	return !apierrors.IsNotFound(cluster.Get(w.t.Context(), w.key(name), object))
}

func (w *world) remove(name string, object client.Object) {
	w.t.Helper()
	w.must(cluster.Delete(w.t.Context(), get(w, name, object), client.GracePeriodSeconds(0)))
}

func (w *world) patch(name string, object client.Object, patch string) {
	w.t.Helper()
	w.must(cluster.Patch(w.t.Context(), get(w, name, object), client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (w *world) annotate(key, value string) {
	w.t.Helper()
	w.patch("s", &v1alpha1.McpServer{}, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, key, value))
}

func (w *world) until(what string, condition func() bool) {
	w.t.Helper()
	kubetest.Eventually(w.t, func() error {
		if !condition() {
			return fmt.Errorf("timed out waiting until %s", what)
		}
		return nil
	})
}

// await waits until the server's Ready condition has a reason, and a message with each of the fragments.
func (w *world) await(reason string, fragments ...string) (server *v1alpha1.McpServer) {
	w.t.Helper()
	kubetest.Eventually(w.t, func() error {
		server = cluster.AwaitServer(w.t, w.namespace, "s", reason)
		return mentions(readyMessage(server.Status.Conditions), fragments)
	})
	return server
}

func (w *world) awaitTenant(name, reason string, fragments ...string) (tenant *v1alpha1.McpTenant) {
	w.t.Helper()
	kubetest.Eventually(w.t, func() error {
		tenant = cluster.AwaitTenant(w.t, w.namespace, name, reason)
		return mentions(readyMessage(tenant.Status.Conditions), fragments)
	})
	return tenant
}

func readyMessage(conditions []metav1.Condition) string {
	return meta.FindStatusCondition(conditions, v1alpha1.ConditionReady).Message
}

func mentions(text string, fragments []string) error {
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			return fmt.Errorf("%q does not mention %q", text, fragment)
		}
	}
	return nil
}

func (w *world) awaitEvent(kind, reason string) {
	w.t.Helper()
	w.until("there is an event "+reason, func() bool {
		var events eventsv1.EventList
		w.must(cluster.List(w.t.Context(), &events, client.InNamespace(w.namespace)))
		return slices.ContainsFunc(events.Items, func(event eventsv1.Event) bool { return event.Type == kind && event.Reason == reason })
	})
}

// whileStopped does something while the operator is down, and starts one that remembers nothing.
func (w *world) whileStopped(change func()) {
	w.t.Helper()
	w.operator.Stop()
	change()
	w.operator = cluster.StartOperator(w.t, w.namespace)
}

func (w *world) snapshot() (stored *snapshot.Snapshot) {
	w.t.Helper()
	kubetest.Eventually(w.t, func() (err error) {
		stored, err = snapshot.Decode(get(w, "s-snapshot", &corev1.Secret{}).Data[layout.SnapshotKey])
		return err
	})
	return stored
}

func (w *world) token() string {
	w.t.Helper()
	return string(get(w, "s-token", &corev1.Secret{}).Data[v1alpha1.TokenKey])
}

func (w *world) pods() []string { return slices.Sorted(maps.Keys(w.node.Origins("s"))) }

// chat is one caller of the server's pods.
type chat struct {
	*world
	tenant, token, session string
}

func (w *world) as(tenant string) chat { return chat{world: w, tenant: tenant, token: w.token()} }

func (c chat) post(pod, body string) apptest.Reply {
	c.t.Helper()
	header := apptest.Header(c.tenant)
	header.Set("Authorization", "Bearer "+c.token)
	if c.session != "" {
		header.Set("Mcp-Session-Id", c.session)
	}
	return apptest.Do(c.t, http.MethodPost, c.node.Origins("s")[pod]+layout.MCPPath, header, body)
}

func (c chat) open(pod string) (chat, apptest.Reply) {
	c.t.Helper()
	c.session = ""
	reply := c.post(pod, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`)
	c.session = reply.Header.Get("Mcp-Session-Id")
	return c, reply
}

// whoami calls that tool on a pod, in the chat's session or else in a new one, and returns the status and body.
func (c chat) whoami(pod string) string {
	c.t.Helper()
	var reply apptest.Reply
	if c.session == "" {
		c, reply = c.open(pod)
	}
	if cmp.Or(reply.Status, http.StatusOK) == http.StatusOK {
		reply = c.post(pod, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"whoami"}}`)
	}
	return fmt.Sprintf("HTTP %d %s", reply.Status, reply.Body)
}

func said(text string) string { return `"text":"` + text + `"` }

// gets waits until every pod's answer to whoami holds a text.
func (c chat) gets(fragment string) {
	c.t.Helper()
	c.until("the server has pods", func() bool { return len(c.pods()) > 0 })
	for _, pod := range c.pods() {
		kubetest.Eventually(c.t, func() error { return mentions(c.whoami(pod), []string{fragment}) })
	}
}
