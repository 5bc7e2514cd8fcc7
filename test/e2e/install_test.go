//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/test/e2e/harness"
)

func can(n *harness.Namespace, user, verb, resource string) bool {
	answer, _ := n.TryKubectl("auth", "can-i", verb, resource, "--as", user)
	return answer == "yes"
}

func TestInstallForNamedNamespacesWithServerDefaults(t *testing.T) {
	watched, other := harness.NewNamespace(t), harness.NewNamespace(t)
	const proxy = "http://proxy.invalid:3128"
	authority := filepath.Join(t.TempDir(), "ca.crt")
	var clusterCA corev1.ConfigMap
	harness.Eventually(t, "a certificate", func() error { return watched.Get("kube-root-ca.crt", &clusterCA) })
	harness.Must(t, os.WriteFile(authority, []byte(clusterCA.Data["ca.crt"]), 0o600))
	harness.Upgrade(t, "--set", "watchNamespaces={"+watched.Name+"}", "--set", "serverDefaults.proxy.httpsProxy="+proxy,
		"--set", "serverDefaults.imagePullSecrets[0].name=registry", "--set-file", "serverDefaults.caBundle="+authority)

	other.Apply(harness.Manifests(t, "examples/quickstart.yaml"))
	server := deployQuickstart(t, watched)
	checkQuickstart(t, server, asMain)

	pod := server.Pods()[0].Spec
	wantEqual(t, "the pull secrets", pod.ImagePullSecrets, []corev1.LocalObjectReference{{Name: "registry"}})
	if !slices.Contains(pod.Containers[0].Env, corev1.EnvVar{Name: "HTTPS_PROXY", Value: proxy}) {
		t.Errorf("no proxy among %v", pod.Containers[0].Env)
	}
	var ignored v1alpha1.McpServer
	harness.Must(t, other.Get("quickstart", &ignored))
	wantEqual(t, "the generation seen in the other namespace", ignored.Status.ObservedGeneration, -1)
	operator := "system:serviceaccount:" + harness.OperatorNamespace + ":" + harness.OperatorName
	if !can(watched, operator, "get", "secrets") || can(other, operator, "get", "secrets") {
		t.Error("the operator's rights do not end at the watched namespace")
	}
}

func TestServersSurviveUninstallAndKustomizeTakesOver(t *testing.T) {
	n := harness.NewNamespace(t)
	server := deployQuickstart(t, n)
	defer keepsPods(t, server)()

	harness.Uninstall(t)
	checkQuickstart(t, server, harness.Chat{Tenant: "demo"})

	t.Cleanup(func() {
		harness.Run(t, "kubectl", "delete", "--filename", harness.Path("config/default/operator.yaml"), "--cascade=foreground", "--ignore-not-found")
	})
	harness.Run(t, "kubectl", "apply", "--kustomize", harness.Path("config/default"))
	n.Patch("mcptenant/demo", suspend)
	harness.Eventually(t, "the new operator's work", server.Answers(harness.Chat{Tenant: "demo"}, http.StatusForbidden))
	n.WaitReady(server.Name)
}

func TestBuiltInRolesCoverTheKinds(t *testing.T) {
	t.Parallel()
	n := harness.NewNamespace(t)
	for _, role := range []string{"view", "edit", "admin"} {
		n.Kubectl("create", "rolebinding", role, "--clusterrole", role, "--user", role)
	}
	for _, c := range []struct {
		user, verb, resource string
		want                 bool
	}{
		{"view", "list", "mcpservers", true},
		{"view", "list", "mcpjobs", true},
		{"view", "create", "mcptenants", false},
		{"edit", "list", "mcptenants", true},
		{"edit", "create", "mcptenants", true},
		{"edit", "create", "mcpjobs", false},
		{"admin", "delete", "mcpservers", true},
	} {
		if got := can(n, c.user, c.verb, c.resource); got != c.want {
			t.Errorf("%s may %s %s: %v", c.user, c.verb, c.resource, got)
		}
	}
}
