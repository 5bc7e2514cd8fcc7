package cli

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/internal/manifest"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/snapshot"
)

// renderer is one run of the render command.
type renderer struct {
	manifestFlags
	settings           render.Settings
	name, defaultsFile string
}

func newRenderCommand() *cobra.Command {
	r := new(renderer)
	cmd := &cobra.Command{
		Use:   "render -f FILE_OR_DIR...",
		Short: "Print the objects that the operator would create",
		Long: `Print the Kubernetes objects that the operator would create for each McpServer in some files.
The contents of Secrets are masked, so the output is for reading and comparing, not for applying.`,
		Example: `  evamcp render -f examples/quickstart.yaml
  evamcp render -f manifests/ --server erp --output json | jq '.items[].kind'`,
		RunE: r.run,
	}
	r.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.name, "server", "", "the `name` of one McpServer (default: all)")
	flags.StringVar(&r.settings.RuntimeImage, "runtime-image", "evamcp.local/runtime:"+layout.Version, "the operator's runtime `image`")
	flags.StringVar(&r.settings.OperatorNamespace, "operator-namespace", "evamcp-system", "the operator's `namespace`, which NetworkPolicies admit")
	flags.StringVar(&r.defaultsFile, "server-defaults", "", "a YAML `file` with the contents of the chart's serverDefaults")
	return cmd
}

func (r *renderer) run(cmd *cobra.Command, _ []string) error {
	if err := r.readDefaults(); err != nil {
		return err
	}
	set, err := r.read(cmd)
	if err != nil {
		return err
	}
	servers, problems := set.Judge()
	noteProblems(cmd, problems)
	if n := problems.Count(manifest.Error); n > 0 {
		return fmt.Errorf("the files have %s, so nothing is rendered", count(n, "error"))
	}
	if r.name != "" || len(servers) == 0 {
		chosen, err := set.Server(r.name)
		if err != nil {
			return err
		}
		servers = slices.DeleteFunc(servers, func(c manifest.Compiled) bool {
			return c.Server.Name != chosen.Name || c.Server.Namespace != set.NamespaceOf(chosen)
		})
	}
	var objects []client.Object
	for _, server := range servers {
		objects = append(objects, r.objects(server)...)
	}
	return printObjects(cmd, objects)
}

func (r *renderer) readDefaults() error {
	if r.defaultsFile == "" {
		return nil
	}
	text, err := os.ReadFile(r.defaultsFile)
	if err != nil {
		return unreachable(err)
	}
	r.settings.Defaults, err = render.ParseDefaults(text)
	return err
}

func (r *renderer) objects(c manifest.Compiled) []client.Object {
	var secrets []client.Object
	if render.GeneratesToken(c.Server) {
		secrets = append(secrets, render.TokenSecret(c.Server, nil))
	}
	secrets = append(secrets, render.KeysSecret(c.Server, nil, c.Program.Files != nil), render.LastGoodSecret(c.Server, nil), render.SnapshotSecret(c.Server, nil))
	return append(secrets, render.Objects(render.Input{Settings: r.settings, Server: c.Server, Program: c.Program})...)
}

// readable masks a Secret, and drops what only a cluster can fill in.
func readable(object client.Object) (map[string]any, error) {
	if secret, ok := object.(*corev1.Secret); ok {
		secret.StringData = map[string]string{}
		for key := range secret.Data {
			secret.StringData[key] = snapshot.Masked
		}
		secret.Data = nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	unstructured.RemoveNestedField(fields, "status")
	return fields, err
}

func printObjects(cmd *cobra.Command, objects []client.Object) (err error) {
	items := make([]map[string]any, len(objects))
	for i, object := range objects {
		if items[i], err = readable(object); err != nil {
			return err
		}
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	}
	documents := make([][]byte, len(items))
	for i, item := range items {
		if documents[i], err = yaml.Marshal(item); err != nil {
			return err
		}
	}
	return printText(cmd, string(bytes.Join(documents, []byte("---\n"))))
}
