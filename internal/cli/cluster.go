package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/spelling"
)

// clusterFlags choose a cluster and a namespace as kubectl's do.
type clusterFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (f *clusterFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default: as for kubectl)")
	flags.StringVar(&f.overrides.CurrentContext, "context", "", "the `name` of the kubeconfig's context")
	flags.StringVarP(&f.overrides.Context.Namespace, "namespace", "n", "", "the server's `namespace` (default: the context's)")
}

// cluster reads one namespace.
type cluster struct {
	client.Reader
	namespace string
}

func (f *clusterFlags) open() (cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("no cluster is configured; set KUBECONFIG or give --kubeconfig, or use evamcp serve to run without one")
	}
	if err != nil {
		return cluster{}, unreachable(err)
	}
	scheme := runtime.NewScheme()
	namespace, _, err := loader.Namespace()
	if err := errors.Join(err, corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return cluster{}, err
	}
	// Knowing our two kinds saves discovery, which no context bounds.
	kinds := meta.NewDefaultRESTMapper(nil)
	kinds.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	kinds.Add(v1alpha1.GroupVersion.WithKind("McpServer"), meta.RESTScopeNamespace)
	reader, err := client.New(config, client.Options{Scheme: scheme, Mapper: kinds})
	return cluster{reader, namespace}, err
}

func (c cluster) serverNames(ctx context.Context) ([]string, error) {
	var list v1alpha1.McpServerList
	err := c.List(ctx, &list, client.InNamespace(c.namespace))
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = list.Items[i].Name
	}
	return names, err
}

func (c cluster) server(ctx context.Context, name string) (*v1alpha1.McpServer, error) {
	server := new(v1alpha1.McpServer)
	err := c.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name}, server)
	if err == nil {
		return server, nil
	}
	if !apierrors.IsNotFound(err) {
		return nil, unreachable(fmt.Errorf("read the cluster: %w", err))
	}
	names, err := c.serverNames(ctx)
	if apierrors.IsNotFound(err) {
		return nil, errors.New("this cluster has no McpServer kind; install the evamcp-operator chart, or give --context")
	}
	hint := "; give -n its namespace"
	if len(names) > 0 {
		hint = cmp.Or(spelling.Hint(name, names), ", only "+strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("namespace %s has no McpServer %q%s", c.namespace, name, hint)
}

func (c cluster) token(ctx context.Context, ref v1alpha1.TokenSecretRef) (string, error) {
	var secret corev1.Secret
	if err := c.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: ref.Name}, &secret); err != nil {
		return "", fmt.Errorf("the token cannot be read: %w", err)
	}
	token := firstToken(secret.Data[ref.Key])
	if token == "" {
		return "", fmt.Errorf("the key %q of Secret %s holds no token; put one in it", ref.Key, ref.Name)
	}
	return token, nil
}
