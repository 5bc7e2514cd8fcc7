package controller_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"evamcp.dev/operator/api/v1alpha1"
)

func TestAnAddressStaysWithTheServerThatHasIt(t *testing.T) {
	t.Parallel()
	older, holder := &world{t: t, namespace: cluster.Namespace(t)}, &world{t: t, namespace: cluster.Namespace(t)}
	cluster.StartOperator(t, older.namespace, holder.namespace)
	older.server("ingress: {host: mcp.example.com, path: /crm}")
	holder.server("ingress: {host: mcp.example.com, path: /erp}")
	older.await(v1alpha1.ReasonProgressing)
	holder.await(v1alpha1.ReasonProgressing)
	served := get(holder, "s", &networkingv1.Ingress{}).UID

	older.server("ingress: {host: mcp.example.com, path: /erp/}")
	if server := older.await(v1alpha1.ReasonPathConflict, holder.namespace+"/s", "mcp.example.com/erp"); server.Status.URL != "" {
		t.Errorf("its URL %s leads to another server", server.Status.URL)
	}
	older.awaitGone("s", &networkingv1.Ingress{})
	if get(holder, "s", &networkingv1.Ingress{}).UID != served {
		t.Error("the holder lost its Ingress")
	}

	holder.remove("s", &v1alpha1.McpServer{})
	if path := get(older, "s", &networkingv1.Ingress{}).Spec.Rules[0].HTTP.Paths[0].Path; path != "/erp/mcp" {
		t.Errorf("path: %s", path)
	}
}

func installGatewayAPI(w *world) {
	module, err := exec.CommandContext(w.t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api").Output()
	w.must(err)
	crds := filepath.Join(strings.TrimSpace(string(module)), "config/crd/standard/gateway.networking.k8s.io_")
	_, err = envtest.InstallCRDs(cluster.Config, envtest.CRDInstallOptions{
		Paths: []string{crds + "httproutes.yaml", crds + "gateways.yaml"}, ErrorIfPathMissing: true, MaxTime: time.Minute,
	})
	w.must(err)
}

// This is the only test that installs the Gateway API, so it is the one to see the cluster without it.
func TestS13_AnHTTPRouteFollowsTheGatewayAPI(t *testing.T) {
	w := newWorld(t)
	route := func(section string) string {
		return "httpRoute: {host: mcp.example.com, path: /erp, parentRefs: [{name: public, sectionName: " + section + "}]}"
	}
	w.server(route("web"))
	w.await(v1alpha1.ReasonGatewayAPIMissing, "spec.ingress")

	installGatewayAPI(w)
	w.annotate("example.com/poke", "1")
	w.await(v1alpha1.ReasonRouteNotAccepted, "/public does not exist")
	w.apply(`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: public}, spec: {gatewayClassName: any, listeners: [
		{name: web, port: 80, protocol: HTTP},
		{name: elsewhere, port: 443, protocol: HTTPS, hostname: "*.example.org", tls: {certificateRefs: [{name: tls}]}},
		{name: secure, port: 443, protocol: HTTPS, hostname: "*.example.com", tls: {certificateRefs: [{name: tls}]}}]}}`)
	for _, test := range [][2]string{{"elsewhere", "http"}, {"secure", "https"}, {"web", "http"}} {
		w.server(route(test[0]))
		if url := w.await(v1alpha1.ReasonServing).Status.URL; url != test[1]+"://mcp.example.com/erp/mcp" {
			t.Errorf("on listener %s, the URL is %s", test[0], url)
		}
	}

	made := get(w, "s", &gatewayv1.HTTPRoute{})
	made.Status.Parents = []gatewayv1.RouteParentStatus{{ParentRef: made.Spec.ParentRefs[0], ControllerName: "example.com/gateway", Conditions: []metav1.Condition{{
		Type: "Accepted", Status: metav1.ConditionFalse, Reason: "NotAllowedByListeners", ObservedGeneration: made.Generation, LastTransitionTime: metav1.Now(),
	}}}}
	w.must(cluster.Status().Update(t.Context(), made))
	w.await(v1alpha1.ReasonRouteNotAccepted, "NotAllowedByListeners", "allowedRoutes")

	w.whileStopped(func() { w.server(ingress) })
	w.awaitGone("s", &gatewayv1.HTTPRoute{})
	w.await(v1alpha1.ReasonServing)
}
