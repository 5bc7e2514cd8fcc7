//go:build interop

// Package chart tests what helm and kustomize make of the chart. The end-to-end tests install it.
package chart

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/layout"
)

const (
	chart      = "../../charts/evamcp-operator"
	monitoring = "monitoring.serviceMonitor.enabled=true,monitoring.alerts.enabled=true,monitoring.dashboard.enabled=true"
)

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Stderr = t.Output()
	printed, err := command.Output()
	must(t, err)
	return string(printed)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func template(t *testing.T, source string, values ...string) string {
	t.Helper()
	return run(t, "helm", "template", "evamcp", source, "--namespace", "evamcp-system", "--set", strings.Join(values, ","))
}

// objects returns the rendered objects of one kind.
func objects[T any](t *testing.T, rendered, kind string) (found []T) {
	t.Helper()
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		var head metav1.TypeMeta
		must(t, yaml.Unmarshal([]byte(document), &head))
		if head.Kind == kind {
			var object T
			must(t, yaml.Unmarshal([]byte(document), &object))
			found = append(found, object)
		}
	}
	return found
}

// images returns the operator's image and the one that it gives to servers.
func images(t *testing.T, rendered string) [2]string {
	t.Helper()
	container := objects[appsv1.Deployment](t, rendered, "Deployment")[0].Spec.Template.Spec.Containers[0]
	return [2]string{container.Image, container.Env[0].Value}
}

func TestPackagedChartRendersTheSameBytesAsItsSource(t *testing.T) {
	directory := t.TempDir()
	run(t, "helm", "package", chart, "--destination", directory)
	packaged := filepath.Join(directory, "evamcp-operator-"+layout.Version+".tgz")
	if values := monitoring + ",watchNamespaces={b,a}"; template(t, packaged, values) != template(t, chart, values) {
		t.Error("two renderings differ")
	}
}

func TestImages(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for name, c := range map[string]struct {
		values string
		want   [2]string
	}{
		"are this release's by default": {"", [2]string{"evamcp.local/operator:" + layout.Version, "evamcp.local/runtime:" + layout.Version}},
		"follow the registry, a tag and a digest": {
			"image.registry=registry.example.com:5000/team,image.operator.tag=next,image.runtime.digest=" + digest,
			[2]string{"registry.example.com:5000/team/operator:next", "registry.example.com:5000/team/runtime:" + layout.Version + "@" + digest},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := images(t, template(t, chart, c.values)); got != c.want {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestKustomizeOverlayRenamesBothImages(t *testing.T) {
	overlay := t.TempDir()
	must(t, os.CopyFS(filepath.Join(overlay, "config"), os.DirFS("../../config")))
	must(t, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(`
resources: [config/default]
images:
  - {name: evamcp.local/operator, newName: example.com/operator, newTag: "1"}
  - {name: evamcp.local/runtime, newName: example.com/runtime, newTag: "2"}
`), 0o600))
	if got := images(t, run(t, "kubectl", "kustomize", overlay)); got != [2]string{"example.com/operator:1", "example.com/runtime:2"} {
		t.Errorf("got %q", got)
	}
}

func TestCRDsAreKeptByHelmAndArgoCD(t *testing.T) {
	definitions := objects[metav1.PartialObjectMetadata](t, template(t, chart), "CustomResourceDefinition")
	if len(definitions) != 3 {
		t.Fatalf("there are %d CRDs", len(definitions))
	}
	for _, definition := range definitions {
		if a := definition.Annotations; a["helm.sh/resource-policy"] != "keep" || a["argocd.argoproj.io/sync-options"] != "Delete=false,Prune=false" {
			t.Errorf("%s has the annotations %v", definition.Name, a)
		}
	}
}

func TestNamedNamespacesNeedNothingClusterWide(t *testing.T) {
	rendered := template(t, chart, "watchNamespaces={a,b},crds.install=false,rbac.aggregate=false")
	var namespaces []string
	for _, binding := range objects[metav1.PartialObjectMetadata](t, rendered, "RoleBinding") {
		namespaces = append(namespaces, binding.Namespace)
	}
	if slices.Sort(namespaces); !slices.Equal(namespaces, []string{"a", "b", "evamcp-system"}) {
		t.Errorf("there are bindings in %q", namespaces)
	}
	if strings.Contains(rendered, "ClusterRole") || strings.Contains(rendered, "CustomResourceDefinition") {
		t.Errorf("something is cluster-wide:\n%s", rendered)
	}
}

func TestServerDefaultsReachTheOperatorAndRestartIt(t *testing.T) {
	rendered := template(t, chart, "serverDefaults.proxy.httpsProxy=http://proxy:3128,serverDefaults.resources.limits.memory=1Gi,image.pullPolicy=Always")
	got, err := render.ParseDefaults([]byte(objects[corev1.ConfigMap](t, rendered, "ConfigMap")[0].Data["server-defaults.yaml"]))
	must(t, err)
	if got.Proxy.HTTPSProxy != "http://proxy:3128" || got.Resources.Limits.Memory().String() != "1Gi" || got.ImagePullPolicy != corev1.PullAlways {
		t.Errorf("the operator reads %+v", got)
	}
	checksum := func(rendered string) string {
		return objects[appsv1.Deployment](t, rendered, "Deployment")[0].Spec.Template.Annotations["checksum/server-defaults"]
	}
	if checksum(rendered) == checksum(template(t, chart)) {
		t.Error("the operator's pods would not be replaced")
	}
}

func TestWrongValuesAreRefusedByName(t *testing.T) {
	for value, named := range map[string]string{
		"replicaCount=3":                        "replicaCount",
		"watchNamespaces=team":                  "watchNamespaces",
		"image.registry=https://example.com":    "registry",
		"serverDefaults.caBundle=/etc/ca.crt":   "caBundle",
		"serverDefaults.imagePullSecrets={one}": "imagePullSecrets",
	} {
		printed, err := exec.Command("helm", "template", chart, "--set", value).CombinedOutput()
		if err == nil || !strings.Contains(string(printed), named) {
			t.Errorf("--set %s gave %v: %.200s", value, err, printed)
		}
	}
}

func TestPromtoolAcceptsTheAlerts(t *testing.T) {
	rules := filepath.Join(t.TempDir(), "alerts.yaml")
	must(t, os.WriteFile(rules, objects[struct{ Spec json.RawMessage }](t, template(t, chart, monitoring), "PrometheusRule")[0].Spec, 0o600))
	run(t, "promtool", "check", "rules", rules)
	run(t, "promtool", "test", "rules", "testdata/alerts_test.yaml")
}
