package cli

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"evamcp.dev/operator/internal/manifest"
)

// verdict is the result of validate.
type verdict struct {
	Valid    bool              `json:"valid"`
	Servers  int               `json:"servers"`
	Tenants  int               `json:"tenants"`
	Problems manifest.Problems `json:"problems"`
}

func newValidateCommand() *cobra.Command {
	var files manifestFlags
	var strict bool
	cmd := &cobra.Command{
		Use:   "validate -f FILE_OR_DIR...",
		Short: "Give the verdict of the API server and the operator, offline",
		Long: `Give the verdict of the API server and the operator on some files, with no cluster.
Every mistake is told with its file, line and field. It exits 1 on an error.

What the cluster may hold already, such as a Secret that is not in the files, is a warning.`,
		Example: `  evamcp validate -f server.yaml -f tenants/
  kustomize build overlays/prod | evamcp validate -f -
  kubectl get mcpservers,mcptenants -o yaml | evamcp validate -f - --output json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			debug.SetGCPercent(300) // Kubernetes' validators make much garbage, and the process is brief
			set, err := files.read(cmd)
			if err != nil {
				return err
			}
			result := verdict{Servers: len(set.All(manifest.KindServer)), Tenants: len(set.All(manifest.KindTenant))}
			_, result.Problems = set.Judge()
			if result.Servers+result.Tenants+len(result.Problems) == 0 {
				return errors.New("the files hold no McpServer or McpTenant; give -f the files that do")
			}
			result.Valid = result.Problems.Count(manifest.Error) == 0 && (!strict || len(result.Problems) == 0)
			if err := result.print(cmd); err != nil || result.Valid {
				return err
			}
			return errReported
		},
	}
	files.register(cmd)
	cmd.Flags().BoolVar(&strict, "strict", false, "exit 1 on a warning too")
	return cmd
}

func (v verdict) print(cmd *cobra.Command) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, v)
	}
	outcome := "Valid"
	if !v.Valid {
		outcome = "Not valid"
	}
	return printText(cmd, problemLines(v.Problems)+fmt.Sprintf("%s: %s, %s; %s, %s\n", outcome,
		count(v.Servers, manifest.KindServer), count(v.Tenants, manifest.KindTenant),
		count(v.Problems.Count(manifest.Error), "error"), count(v.Problems.Count(manifest.Warning), "warning")))
}
