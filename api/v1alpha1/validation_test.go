package v1alpha1_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/config/crd"
	"evamcp.dev/operator/test/kubetest"
)

var cluster *kubetest.Cluster

func TestMain(m *testing.M) {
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

func resource(kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: evamcp.dev/v1alpha1, kind: %s, metadata: {name: %q}, spec: {%s}}", kind, name, spec)
}

func server(spec string) string { return resource("McpServer", "s", spec) }
func tenant(spec string) string { return resource("McpTenant", "t", spec) }
func tool(fields string) string {
	return server("tools: [{name: t, description: d, " + fields + "}]")
}
func upstream(fields string) string { return server("upstreams: [{name: u, " + fields + "}]") }

func TestAPIServerVerdicts(t *testing.T) {
	const stdio, container = "stdio: {command: [x]}", "container: {image: i, port: 8000}"
	tests := []struct{ name, manifest, refusal string }{
		{"an empty server is accepted", server(""), ""},
		{"a name of 57 characters is accepted", resource("McpServer", strings.Repeat("a", 57), ""), ""},
		{"a longer name is refused", resource("McpServer", strings.Repeat("a", 58), ""), "at most 57"},
		{"a name with a dot is refused", resource("McpServer", "a.b", ""), "names a Service"},
		{"a name that starts with a digit is refused", resource("McpServer", "1c", ""), "start with a letter"},
		{"tenants need a default", server("tenants: {}"), "spec.tenants.default"},
		{"ingress excludes httpRoute", server("ingress: {host: a.b}, httpRoute: {host: a.b, parentRefs: [{name: g}]}"), "not both"},
		{"a host with a scheme is refused", server("ingress: {host: 'https://a.b'}"), "no scheme"},
		{"a Cyrillic host is pointed to punycode", server("ingress: {host: пример.рф}"), "xn--"},
		{"an IP address is no host", server("ingress: {host: 192.0.2.1}"), "DNS name"},
		{"a path may end in a slash", server("ingress: {host: a.b, path: /erp/v1.2/}"), ""},
		{"a path needs its slash", server("ingress: {host: a.b, path: erp}"), "start with a slash"},
		{"a path has no dot segments", server("ingress: {host: a.b, path: /a/../b}"), "start with a slash"},
		{"a base URL may have a port", server("publicBaseUrl: 'https://a.b:8443/'"), ""},
		{"a base URL has no path", server("publicBaseUrl: 'https://a.b/erp'"), "ingress.path"},
		{"a base URL has no user", server("publicBaseUrl: 'https://u@a.b'"), "scheme and a host"},
		{"an origin has no wildcard", server("allowedOrigins: ['https://*.a.b']"), "wildcard"},
		{"mode None excludes a token", server("auth: {mode: None, tokenSecretRef: {name: x}}"), "checks no token"},
		{"a value has one source", server("values: [{name: v, value: x, valueFrom: {secretKeyRef: {name: a, key: k}}}]"), "not both"},
		{"valueFrom names something", server("values: [{name: v, valueFrom: {}}]"), "exactly one"},
		{"volume excludes s3", server("files: {volume: {}, s3: {endpoint: 'https://s', bucket: b}}"), "not both"},
		{"sizes may be numbers or fractions", server("files: {maxSize: 1000, volume: {size: 1.5Gi}}, limits: {storage: 0.5G}"), ""},
		{"a size of zero is refused", server("files: {maxSize: 0Gi}"), "above zero"},
		{"a size in thousandths of a byte is refused", server("files: {maxSize: 500m}"), "such as 500Mi"},
		{"a time in days is refused", server("files: {ttl: 7d}"), "such as 90s"},
		{"a time of zero is refused", tool("timeout: 0s"), "above zero"},
		{"a time that overflows is refused", tool("timeout: 99999999999h"), "spec.tools[0].timeout"},
		{"a limit of zero is not read as none", server("limits: {callsPerSecond: 0}"), "callsPerSecond"},
		{"a backend has one kind of credential", server("httpBackends: [{name: b, baseUrl: u, basicAuth: {username: a, password: b}, oauth2: {tokenUrl: u, clientId: a, clientSecret: b}}]"), "not both"},
		{"tool names are unique", server("tools: [{name: t, description: d}, {name: t, description: e}]"), "duplicate"},
		{"R2 a tool needs a description", server("tools: [{name: t}]"), "description"},
		{"S16 EVA's tool names are reserved", server("tools: [{name: download_url, description: d}]"), "reserved"},
		{"a tool is of one kind", tool("http: {backend: b}, command: {run: [x]}"), "at most one"},
		{"a request has one body", tool("http: {backend: b, form: {a: b}, body: c}"), "at most one"},
		{"saveAs has one source", tool("http: {backend: b, saveAs: {base64: a, url: b}}"), "not both"},
		{"a result may be any JSON", tool("result: [1, null, {a: b}]"), ""},
		{"a schema is an object", tool("inputSchema: text"), "inputSchema"},
		{"an upstream needs a kind", upstream("sharing: Chat"), "exactly one"},
		{"outputs need a process for each chat", upstream(stdio + ", sharing: Tenant, files: {outputs: true}"), "sharing: Chat"},
		{"files need a process", upstream("remote: {url: u}, files: {inputs: [p]}"), "stdio"},
		{"a container keeps off the runtime's ports", upstream("container: {image: i, port: 18081}"), "runtime's own"},
		{"containers do not share a port", upstream(container + "}, {name: v, " + container), "port of its own"},
		{"a container excludes stdio", upstream(container + "}, {name: v, " + stdio), "of its own"},
		{"a container excludes commands", server("upstreams: [{name: u, " + container + "}], tools: [{name: t, description: d, command: {run: [x]}}]"), "of its own"},
		{"a container goes with jobs", server("upstreams: [{name: u, " + container + "}], tools: [{name: t, description: d, job: {run: [x]}}]"), ""},
		{"a tenant needs no spec", "{apiVersion: evamcp.dev/v1alpha1, kind: McpTenant, metadata: {name: t}}", ""},
		{"an id has no comma", tenant("id: 'a,b'"), "displayName"},
		{"an id is not Cyrillic", tenant("id: основной"), "displayName"},
		{"an empty allow list is not read as all", tenant("allowTools: []"), "empty list"},
		{"nor is it for one server", tenant("servers: [{name: s, allowTools: []}]"), "empty list"},
		{"spelling out the default id is no change", tenant("") + "\n---\n" + tenant("id: t"), ""},
		{"setting another id is refused", tenant("") + "\n---\n" + tenant("id: u"), "cannot change"},
		{"removing an id is refused", tenant("id: u") + "\n---\n" + tenant(""), "cannot change"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			err := cluster.TryApply(t, cluster.Namespace(t), test.manifest)
			if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("got %v, want %q", err, test.refusal)
			}
		})
	}
}

func applied(t *testing.T, spec string) *v1alpha1.McpServer {
	t.Helper()
	key := client.ObjectKey{Namespace: cluster.Namespace(t), Name: "s"}
	cluster.MustApply(t, key.Namespace, server(spec))
	got := new(v1alpha1.McpServer)
	if err := cluster.Get(t.Context(), key, got); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestDefaultsAreSafe(t *testing.T) {
	got := applied(t, "")
	want := v1alpha1.McpServerSpec{
		Replicas: new(int32(1)),
		Auth:     v1alpha1.Auth{Mode: v1alpha1.AuthToken, Header: "Authorization"},
		Sandbox:  v1alpha1.Sandbox{Mode: v1alpha1.SandboxRequired},
	}
	if diff := cmp.Diff(want, got.Spec); diff != "" || got.Status.ObservedGeneration != -1 {
		t.Errorf("observedGeneration %d; spec: %s", got.Status.ObservedGeneration, diff)
	}
}

func TestEffectiveFilesAreTheCRDsDefaults(t *testing.T) {
	if diff := cmp.Diff(*applied(t, "files: {volume: {}}").Spec.Files, applied(t, "").Spec.EffectiveFiles()); diff != "" {
		t.Error(diff)
	}
}

func TestScaleAnswersBeforeReplicasIsSet(t *testing.T) {
	var scale autoscalingv1.Scale
	if err := cluster.SubResource("scale").Get(t.Context(), applied(t, ""), &scale); err != nil || scale.Spec.Replicas != 1 {
		t.Errorf("got %d replicas, %v", scale.Spec.Replicas, err)
	}
}

func TestCRDsFitClientSideApply(t *testing.T) {
	const annotationsLimit = 262_144
	definitions, err := crd.Definitions()
	if err != nil {
		t.Fatal(err)
	}
	for _, definition := range definitions {
		if text, err := json.Marshal(definition); err != nil || len(text) >= annotationsLimit {
			t.Errorf("%s: %s would take %d bytes (%v)", definition.Name, corev1.LastAppliedConfigAnnotation, len(text), err)
		}
	}
}
