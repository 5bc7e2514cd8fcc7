package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/controller"
	"evamcp.dev/operator/test/kubetest"
)

// TestWithTheOperator shares one API server and operator among the tests that need them.
func TestWithTheOperator(t *testing.T) {
	cluster := kubetest.New(t)
	log.SetLogger(logr.Discard())
	var options controller.Options
	options.RuntimeImage, options.OperatorNamespace, options.Manager.Metrics.BindAddress = "runtime", "evamcp-system", "0"
	operator, err := controller.NewManager(t.Context(), cluster.Config, options)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		if err := operator.Start(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)

	t.Run("validate agrees", func(t *testing.T) { testAgreement(t, cluster) })
	t.Run("render prints what is created", func(t *testing.T) { testRender(t, cluster) })
	t.Run("connect", func(t *testing.T) { testConnect(t, cluster) })
}

func render(t *testing.T, manifest, namespace string) []unstructured.Unstructured {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "evamcp", "render", "-f", "-", "-n", namespace, "-o", "json")
	cmd.Stdin, cmd.Stderr = strings.NewReader(manifest), t.Output()
	output, exit := cmd.Output()
	var list unstructured.UnstructuredList
	if err := errors.Join(exit, json.Unmarshal(output, &list)); err != nil {
		t.Fatal(err)
	}
	return list.Items
}

func testRender(t *testing.T, cluster *kubetest.Cluster) {
	manifest := serverWith("ingress: {host: render.example.com}, files: {}, networkPolicy: {from: [{podSelector: {}}]}")
	namespace := cluster.Namespace(t)
	cluster.MustApply(t, namespace, manifest)
	rendered := render(t, manifest, namespace)
	byKind := map[string]int{}
	for _, object := range rendered {
		byKind[object.GetKind()]++
		kubetest.Eventually(t, func() error { return cluster.Get(t.Context(), client.ObjectKeyFromObject(&object), object.DeepCopy()) })
	}
	for _, kind := range []string{"Secret", "Service", "PersistentVolumeClaim"} {
		created := unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": kind + "List"}}
		if err := cluster.List(t.Context(), &created, client.InNamespace(namespace)); err != nil || len(created.Items) != byKind[kind] {
			t.Errorf("%s: %d created, %d rendered, %v", kind, len(created.Items), byKind[kind], err)
		}
	}
}

// testConnect adds the command apply FILE, which waits until each server has an address, and sets $NAMESPACE.
func testConnect(t *testing.T, cluster *kubetest.Cluster) {
	kubeconfig, namespace := filepath.Join(t.TempDir(), "kubeconfig"), cluster.Namespace(t)
	if err := os.WriteFile(kubeconfig, cluster.Environment.KubeConfig, 0o600); err != nil {
		t.Fatal(err)
	}
	params := scripts(t, "testdata/cluster")
	params.Cmds["apply"] = func(ts *testscript.TestScript, _ bool, args []string) {
		t := ts.Value(scriptKey{}).(*script).t
		ts.Setenv("KUBECONFIG", kubeconfig)
		ts.Setenv("NAMESPACE", namespace)
		cluster.MustApply(t, namespace, strings.ReplaceAll(ts.ReadFile(args[0]), "# publicBaseUrl: ORIGIN", "publicBaseUrl: "+ts.Getenv("ORIGIN")))
		kubetest.Eventually(t, func() error {
			var servers v1alpha1.McpServerList
			err := cluster.List(t.Context(), &servers, client.InNamespace(namespace))
			for _, server := range servers.Items {
				if server.Status.URL == "" || server.Spec.Tenants != nil && server.Status.Tenants == 0 {
					return fmt.Errorf("%s is not reconciled: %+v", server.Name, server.Status)
				}
			}
			return err
		})
	}
	testscript.Run(t, params)
}
