package cli_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/manifest"
	"evamcp.dev/operator/test/kubetest"
)

func custom(kind, metadata, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: evamcp.dev/v1alpha1, kind: %s, metadata: {%s}, spec: {%s}}\n", kind, metadata, spec)
}

func serverWith(spec string) string { return custom("McpServer", "name: s", spec) }
func toolWith(rest string) string {
	return serverWith("tools: [{name: t, description: T., " + rest + "}]")
}
func mainWith(spec string) string { return custom("McpTenant", "name: main", spec) }
func secretWith(rest string) string {
	return "---\n{apiVersion: v1, kind: Secret, metadata: {name: keys}, " + rest + "}\n"
}

const (
	accepted = "accepted"
	refused  = "refused by the API server"
)

type agreement struct {
	name, manifest string
	// outcome is accepted, refused, or the operator's reason. Field is where validate points.
	outcome, field string
}

func agreements() []agreement {
	const fromSecret = "values: [{name: key, valueFrom: {secretKeyRef: {name: keys, key: a}}}]"
	tenanted := serverWith(`tenants: {default: main}`)
	needsKey := serverWith(`tenants: {default: main}, tools: [{name: t, description: T., result: "${tenant.values.key}"}]`)
	var noise strings.Builder
	for noise.Len() < 900<<10 {
		noise.WriteString(rand.Text())
	}
	large := func(name string) string {
		return custom("McpTenant", "name: "+name, "values: [{name: key, valueFrom: {secretKeyRef: {name: "+name+", key: a}}}]") +
			strings.Replace(secretWith("stringData: {a: "+name+noise.String()+"}"), "keys", name, 1)
	}
	return []agreement{
		{"the least", serverWith(""), accepted, ""},
		{"a tenant with a value from a Secret", secretWith("data: {a: MQ==}") + mainWith(fromSecret) + needsKey, accepted, ""},
		{"an optional source that is absent", mainWith("values: [{name: key, value: v}], valuesFrom: [{secretRef: {name: none, optional: true}}]") + needsKey, accepted, ""},
		{"a suspended tenant lacks nothing", mainWith("values: [{name: key, value: v}]") + custom("McpTenant", "name: b", "suspended: true") + needsKey, accepted, ""},
		{"two paths on one host", serverWith("ingress: {host: a.example.com, path: /a}") + custom("McpServer", "name: b", "ingress: {host: a.example.com, path: /b}"), accepted, ""},
		{"a name that only looks like a credential", toolWith("inputSchema: {type: object, properties: {pageToken: {type: string}}}, result: 1"), accepted, ""},
		{"a quantity as a number", serverWith("files: {maxSize: 1048576}"), accepted, ""},

		{"an unknown field", serverWith("tool: []"), refused, "spec.tool"},
		{"an unknown field of metadata", custom("McpTenant", "name: a, label: {}", ""), refused, "metadata.label"},
		{"a name in capitals", custom("McpTenant", "name: Main", ""), refused, "metadata.name"},
		{"a name that no Service may have", custom("McpServer", "name: 1c.erp", ""), refused, ""},
		{"a label with a space", custom("McpTenant", "name: a, labels: {a: b c}", ""), refused, "metadata.labels"},
		{"a number for text", mainWith("id: 007"), refused, "spec.id"},
		{"a Cyrillic id", mainWith("id: главный"), refused, "spec.id"},
		{"an empty allow list", mainWith("allowTools: []"), refused, "spec.allowTools"},
		{"a value with two sources", mainWith("values: [{name: a, value: b, valueFrom: {secretKeyRef: {name: c, key: d}}}]"), refused, "spec.values[0]"},
		{"a missing default", serverWith("tenants: {}"), refused, "spec.tenants.default"},
		{"a word outside the enum", serverWith("auth: {mode: none}"), refused, "spec.auth.mode"},
		{"too many replicas for the type", custom("McpServer", "name: s", "replicas: 3000000000"), refused, "spec.replicas"},
		{"two tools with one name", serverWith("tools: [{name: t, description: a, result: 1}, {name: t, description: b, result: 2}]"), refused, "spec.tools[1]"},
		{"a duration in days", toolWith("timeout: 1d, result: 1"), refused, "spec.tools[0].timeout"},
		{"a size in GB", serverWith("files: {maxSize: 2GB}"), refused, "spec.files.maxSize"},
		{"two routes", serverWith("ingress: {host: b.example.com}, httpRoute: {host: b.example.com, parentRefs: [{name: g}]}"), refused, "spec"},
		{"a resource too large to store", serverWith("instructions: a" + noise.String() + noise.String()), refused, "spec"},
		{"plain text under data", secretWith("data: {a: not base64}") + serverWith(""), refused, "data.a"},
		{"a key with a space", secretWith("stringData: {a b: c}") + serverWith(""), refused, "stringData.a b"},

		{"an unknown name in an expression", toolWith(`result: "${args.period}"`), v1alpha1.ReasonInvalidSpec, "spec.tools[0].result"},
		{"an unknown backend", toolWith("http: {backend: erp}"), v1alpha1.ReasonInvalidSpec, "spec.tools[0].http.backend"},
		{"R1 a credential argument", toolWith("inputSchema: {type: object, properties: {apiKey: {type: string}}}, result: 1"), v1alpha1.ReasonInvalidSpec, "spec.tools[0].inputSchema"},
		{"a mount with no volume", serverWith("pod: {volumeMounts: [{name: v, mountPath: /v}]}"), v1alpha1.ReasonInvalidSpec, "spec.pod.volumeMounts[0].name"},
		{"a pod that reads the keys", serverWith("pod: {volumes: [{name: v, secret: {secretName: s-keys}}]}"), v1alpha1.ReasonInvalidSpec, "spec.pod.volumes[0].secret.secretName"},
		{"a wrong selector", serverWith("tenants: {default: main, selector: {matchExpressions: [{key: a, operator: Is}]}}"), v1alpha1.ReasonInvalidSpec, "spec.tenants.selector"},
		{"a default that is not selected", mainWith("") + serverWith("tenants: {default: main, selector: {matchLabels: {a: b}}}"), v1alpha1.ReasonDefaultTenantMissing, "spec.tenants.default"},
		{"a suspended default", mainWith("suspended: true") + tenanted, v1alpha1.ReasonDefaultTenantMissing, "spec.tenants.default"},
		{"an empty token", secretWith("stringData: {token: ' '}") + serverWith("auth: {tokenSecretRef: {name: keys}}"), v1alpha1.ReasonReferenceMissing, "spec.auth.tokenSecretRef"},
		{"two servers at one address", serverWith("ingress: {host: c.example.com}") + custom("McpServer", "name: t", "ingress: {host: c.example.com}"), v1alpha1.ReasonPathConflict, "spec.ingress"},
		{"a snapshot past a Secret's size", large("main") + large("other") + needsKey, v1alpha1.ReasonSnapshotTooLarge, "spec"},
		{"two tenants with one id", mainWith("") + custom("McpTenant", "name: other", "id: main") + tenanted, v1alpha1.ReasonDuplicateID, "spec.id"},
		{"a tenant without a value", mainWith("") + needsKey, v1alpha1.ReasonValuesMissing, "spec.values"},
		{"a Secret without the key", secretWith("stringData: {b: c}") + mainWith(fromSecret) + needsKey, v1alpha1.ReasonValuesMissing, "spec.values"},
		{"a value from the generated token", mainWith("values: [{name: key, valueFrom: {secretKeyRef: {name: s-token, key: token}}}]") + needsKey, v1alpha1.ReasonValuesMissing, "spec.values"},
	}
}

func testAgreement(t *testing.T, cluster *kubetest.Cluster) {
	for _, c := range agreements() {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			namespace := cluster.Namespace(t)
			if err := cluster.TryApply(t, namespace, c.manifest); (err != nil) != (c.outcome == refused) {
				t.Fatalf("want %s, and the API server says: %v", c.outcome, err)
			}
			_, problems := manifest.NewSet(manifest.Parse(manifest.File{Name: "case", Data: []byte(c.manifest)}), "").Judge()
			pointed := slices.ContainsFunc(problems, func(p manifest.Problem) bool {
				return p.Severity == manifest.Error && strings.HasPrefix(p.Field, c.field)
			})
			if wrong := c.outcome != accepted; (problems.Count(manifest.Error) > 0) != wrong || pointed != wrong {
				t.Errorf("want %s at %q, and validate says:\n%s", c.outcome, c.field, problems)
			}
			if c.outcome != refused {
				kubetest.Eventually(t, func() error { return operatorSays(t, cluster, namespace, c.outcome) })
			}
		})
	}
}

// operatorSays checks that some resource has the reason, or for accepted, that all are in use and wait only for pods.
func operatorSays(t *testing.T, cluster *kubetest.Cluster, namespace, outcome string) error {
	var servers v1alpha1.McpServerList
	var tenants v1alpha1.McpTenantList
	for _, list := range []client.ObjectList{&servers, &tenants} {
		if err := cluster.List(t.Context(), list, client.InNamespace(namespace)); err != nil {
			return err
		}
	}
	var objections []string
	note := func(conditions []metav1.Condition) {
		if ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); ready == nil {
			objections = append(objections, "no status")
		} else if ready.Status != metav1.ConditionTrue && ready.Reason != v1alpha1.ReasonProgressing || ready.Reason == v1alpha1.ReasonUnused {
			objections = append(objections, ready.Reason)
		}
	}
	for _, server := range servers.Items {
		if note(server.Status.Conditions); server.Status.SnapshotHash == "" {
			objections = append(objections, "no snapshot")
		}
	}
	for _, tenant := range tenants.Items {
		note(tenant.Status.Conditions)
	}
	if outcome == accepted && len(objections) == 0 || slices.Contains(objections, outcome) {
		return nil
	}
	return fmt.Errorf("want %s, and the operator says %v", outcome, objections)
}
