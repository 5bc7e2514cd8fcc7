// Package kubetest gives tests a real API server with the project's CRDs.
package kubetest

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/config/crd"
)

// patience is generous, because a test that passes does not wait for it.
const patience = 2 * time.Minute

// Cluster is an API server and etcd. It has no kubelet and none of Kubernetes' controllers.
type Cluster struct {
	client.Client
	Config      *rest.Config
	Environment *envtest.Environment
}

// Start starts a cluster. It takes seconds, so share one among a package's tests, with a Namespace for each.
func Start() (*Cluster, error) {
	silenceLog()
	definitions, err := crd.Definitions()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), gatewayv1.Install(scheme)); err != nil {
		return nil, err
	}
	environment := &envtest.Environment{
		CRDs:                     definitions,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}
	environment.ControlPlane.GetAPIServer().Configure().
		Set("service-cluster-ip-range", "10.96.0.0/16").
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	config, err := environment.Start()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the API server (make test finds its programs): %w", err), environment.Stop())
	}
	direct, err := client.New(config, client.Options{Scheme: scheme, FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return nil, errors.Join(err, environment.Stop())
	}
	return &Cluster{Client: direct, Config: config, Environment: environment}, nil
}

// New starts a cluster that ends with the test.
func New(t testing.TB) *Cluster {
	t.Helper()
	cluster, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	return cluster
}

// Stop ends the cluster's processes.
func (c *Cluster) Stop() error { return c.Environment.Stop() }

// Namespace creates a namespace that enforces the restricted Pod Security level, and returns its name.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-",
		Labels:       map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	if err := c.Create(t.Context(), namespace); err != nil {
		t.Fatal(err)
	}
	return namespace.Name
}

// TryApply applies each document of a manifest server-side, and returns the first refusal.
func (c *Cluster) TryApply(t testing.TB, namespace, manifest string) error {
	t.Helper()
	documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest))
	for {
		var object unstructured.Unstructured
		switch err := documents.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(object.Object) == 0:
			continue
		}
		object.SetNamespace(namespace)
		err := c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(&object), client.FieldOwner("test"), client.ForceOwnership)
		if err != nil {
			return err
		}
	}
}

// MustApply is TryApply, and fails the test on a refusal.
func (c *Cluster) MustApply(t testing.TB, namespace, manifest string) {
	t.Helper()
	if err := c.TryApply(t, namespace, manifest); err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check returns nil, and otherwise fails the test with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}
