// Package harness drives a real cluster as a user would: with helm, kubectl and the official Go client.
//
// It needs three variables: KUBECONFIG; INGRESS_ADDRESS, where Traefik listens on ports 80 and 443;
// and LOAD_IMAGE, a shell command that makes the image archive given as its argument available to the nodes.
package harness

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"evamcp.dev/operator/api/v1alpha1"
)

// Where the chart is installed, and what it calls its objects.
const (
	OperatorNamespace = "evamcp-system"
	OperatorName      = "evamcp-operator"
	release           = "evamcp"
)

var root = sync.OnceValue(func() string {
	module, _ := run("", "go", "env", "GOMOD")
	return filepath.Dir(module)
})

// Path returns where a file of the repository is.
func Path(fromRoot string) string { return filepath.Join(root(), fromRoot) }

var connect = sync.OnceValues(func() (client.Client, error) {
	for _, name := range []string{"KUBECONFIG", "INGRESS_ADDRESS", "LOAD_IMAGE"} {
		if os.Getenv(name) == "" {
			return nil, fmt.Errorf("%s is not set; see docs/testing.md, or run `make test-e2e`", name)
		}
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return nil, err
	}
	kinds := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(kinds), v1alpha1.AddToScheme(kinds)); err != nil {
		return nil, err
	}
	if err := errors.Join(load(Path("dist/operator.tar")), load(Path("dist/runtime.tar"))); err != nil {
		return nil, fmt.Errorf("load the images of `make images`: %w", err)
	}
	if err := install(); err != nil {
		return nil, err
	}
	return client.New(cluster, client.Options{Scheme: kinds})
})

// Client installs the chart from the built images, once, and returns an administrator's client.
func Client(t testing.TB) client.Client {
	t.Helper()
	connected, err := connect()
	Must(t, err)
	return connected
}

func install(flags ...string) error {
	archive, err := os.ReadFile(Path("dist/operator.tar"))
	if err != nil {
		return err
	}
	_, err = run("", "helm", append([]string{
		"upgrade", "--install", release, Path("charts/evamcp-operator"), "--namespace", OperatorNamespace, "--create-namespace",
		"--reset-values", "--wait", "--timeout", "3m",
		// A rebuilt image has the same tag, so only this replaces the pods of an earlier run.
		"--set-string", fmt.Sprintf("podAnnotations.build=%x", sha256.Sum256(archive)),
	}, flags...)...)
	return err
}

// Upgrade changes the release until the test ends. The test must not be parallel.
func Upgrade(t testing.TB, helmFlags ...string) {
	t.Helper()
	Client(t)
	t.Cleanup(func() { Must(t, install()) })
	Must(t, install(helmFlags...))
}

// Uninstall removes the release until the test ends. The test must not be parallel.
func Uninstall(t testing.TB) {
	t.Helper()
	Client(t)
	t.Cleanup(func() { Must(t, install()) })
	Run(t, "helm", "uninstall", release, "--namespace", OperatorNamespace)
	waitForNoOperator(t)
}

// StopOperator ends the operator's pods, until start is called or the test ends. The test must not be parallel.
func StopOperator(t testing.TB) (start func()) {
	t.Helper()
	Client(t)
	scale := func(replicas string) {
		Run(t, "kubectl", "scale", "--namespace", OperatorNamespace, "deployment", OperatorName, "--replicas", replicas)
	}
	start = sync.OnceFunc(func() { scale("2") })
	t.Cleanup(start)
	scale("0")
	waitForNoOperator(t)
	return start
}

func waitForNoOperator(t testing.TB) {
	t.Helper()
	Eventually(t, "the operator's pods to end", func() error {
		var pods corev1.PodList
		if err := Client(t).List(t.Context(), &pods, client.InNamespace(OperatorNamespace)); err != nil || len(pods.Items) == 0 {
			return err
		}
		return fmt.Errorf("%s is still there", pods.Items[0].Name)
	})
}

// ApplyToCluster applies manifests that name their own namespaces, and leaves them there.
func ApplyToCluster(t testing.TB, manifests string) {
	t.Helper()
	_, err := run(manifests, "kubectl", "apply", "--filename", "-")
	Must(t, err)
}

// Run runs a program and returns what it printed.
func Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	printed, err := run("", program, args...)
	Must(t, err)
	return printed
}

func run(stdin, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	printed, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, printed, &stderr)
	}
	return strings.TrimSpace(string(printed)), err
}
