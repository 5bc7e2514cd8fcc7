package controller_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/test/kubetest"
)

func TestNewDefaultsRollTheServersAndPassPodSecurity(t *testing.T) {
	w := withoutPods(t)
	w.server(container, "image: example.com/own")
	before := get(w, "s", &appsv1.Deployment{})

	w.operator.Stop()
	settings := kubetest.Settings
	settings.Defaults.CABundle, settings.Defaults.Proxy.HTTPSProxy = "PEM", "http://proxy.example.com"
	w.operator = cluster.StartOperatorWith(t, settings, w.namespace)
	if bundle := get(w, "s-ca-bundle", &corev1.Secret{}).Data["ca.crt"]; string(bundle) != "PEM" {
		t.Errorf("the bundle is %q", bundle)
	}
	w.until("the pods are to be replaced", func() bool { return get(w, "s", &appsv1.Deployment{}).Generation > before.Generation })
	w.must(cluster.Create(t.Context(), kubetest.NewPod(get(w, "s", &appsv1.Deployment{}), "admitted")))

	w.whileStopped(func() {})
	w.awaitGone("s-ca-bundle", &corev1.Secret{})
	if diff := cmp.Diff(before.Spec, get(w, "s", &appsv1.Deployment{}).Spec); diff != "" {
		t.Errorf("the defaults left something behind: %s", diff)
	}
}

func TestARestoredServerKeepsItsTokenAndKeys(t *testing.T) {
	original := serving(t, twoTenants, whoami)
	restored := &world{t: t, namespace: cluster.Namespace(t)}
	for _, name := range []string{"s-token", "s-keys"} {
		backup := get(original, name, &corev1.Secret{})
		backup.ObjectMeta = metav1.ObjectMeta{Name: name, Namespace: restored.namespace, Labels: backup.Labels, Annotations: backup.Annotations}
		restored.must(cluster.Create(t.Context(), backup))
	}
	cluster.StartOperator(t, restored.namespace)
	restored.server()
	server := restored.await(v1alpha1.ReasonProgressing)

	was, is := original.snapshot(), restored.snapshot()
	if !cmp.Equal(was.Keys, is.Keys) || !cmp.Equal(was.Server.Auth, is.Server.Auth) {
		t.Error("the token or the keys have changed")
	}
	if !metav1.IsControlledBy(get(restored, "s-token", &corev1.Secret{}), server) {
		t.Error("the token would outlive its server")
	}
}
