package cli

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"evamcp.dev/operator/internal/manifest"
	"evamcp.dev/operator/internal/openapi"
)

func newImportCommand() *cobra.Command {
	parent := &cobra.Command{
		Use:     "import",
		Short:   "Write resources from the description of an existing API",
		Example: "  evamcp import openapi api.yaml > server.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return usagef("name the format: evamcp import openapi FILE") },
	}
	parent.AddCommand(newImportOpenAPICommand())
	return parent
}

func newImportOpenAPICommand() *cobra.Command {
	var options openapi.Options
	var list bool
	cmd := &cobra.Command{
		Use:   "openapi FILE",
		Short: "Write a McpServer and an example McpTenant from an OpenAPI document",
		Long: `Write a McpServer and an example McpTenant from an OpenAPI 3.0, 3.1 or Swagger 2
document, in JSON or YAML. FILE may be - for standard input.

Each operation becomes a tool. Credentials and tenant parameters become tenant values,
replies that are files become saveAs, and uploads become fileInputs. The resources go
to standard output, and what was left out, with the reason, to standard error.`,
		Example: `  evamcp import openapi api.yaml > server.yaml
  evamcp import openapi api.yaml --list
  evamcp import openapi api.yaml --tag orders --operation 'get_report*' --name erp
  curl -s https://erp.example.com/openapi.json | evamcp import openapi - --base-url https://erp.example.com`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return importOpenAPI(cmd, args[0], options, list) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Tags, "tag", nil, "import the operations that have this tag; may be repeated")
	flags.StringSliceVar(&options.Operations, "operation", nil, `import this operation: a tool name, an operationId or "GET /path", where * is any text; may be repeated`)
	flags.StringVar(&options.Name, "name", "", "name of the McpServer (default: from the document's title)")
	flags.StringVar(&options.BaseURL, "base-url", "", "address of the API for the example tenant (default: the document's first server)")
	flags.BoolVar(&list, "list", false, "list the chosen operations, and import nothing")
	return cmd
}

func checkImportFlags(name string, options openapi.Options) error {
	const longestName = 57
	if strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://") {
		return usagef("FILE is a file, not an address; fetch it first, as in: curl -s URL | evamcp import openapi -")
	}
	if options.Name != "" && (len(options.Name) > longestName || validation.IsDNS1035Label(options.Name) != nil) {
		return usagef("--name takes up to %d lower-case Latin letters, digits and hyphens, and starts with a letter", longestName)
	}
	if address, err := url.Parse(options.BaseURL); options.BaseURL != "" && (err != nil || address.Host == "" || !strings.HasPrefix(address.Scheme, "http")) {
		return usagef("--base-url takes an http(s) address, such as https://erp.example.com/api")
	}
	return nil
}

func importOpenAPI(cmd *cobra.Command, name string, options openapi.Options, list bool) error {
	if err := checkImportFlags(name, options); err != nil {
		return err
	}
	file, err := manifest.ReadFile(name, cmd.InOrStdin())
	if err != nil {
		return unreachable(err)
	}
	var beside fs.FS
	if name != manifest.Stdin {
		folder, err := os.OpenRoot(filepath.Dir(name))
		if err != nil {
			return unreachable(err)
		}
		defer folder.Close()
		beside = folder.FS()
	}
	document, err := openapi.Parse(file.Data, beside)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	chosen, err := document.Choose(options.Choice)
	if err != nil {
		return usagef("%w", err)
	}
	if list {
		return listOperations(cmd, chosen)
	}
	result, err := document.Import(options)
	if err != nil {
		return err
	}
	return printImport(cmd, result)
}

func listOperations(cmd *cobra.Command, operations []*openapi.Operation) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, operations)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TOOL\tOPERATION\tTAGS\tSUMMARY")
	for _, o := range operations {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", o.Name, o, strings.Join(o.Tags, ","), o.Summary)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return printText(cmd, text.String())
}

func printImport(cmd *cobra.Command, result *openapi.Result) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, result)
	}
	resources, err := result.YAML()
	if err != nil {
		return err
	}
	if _, err := cmd.OutOrStdout().Write(resources); err != nil {
		return err
	}
	for _, omission := range result.LeftOut {
		if omission.Part == "" {
			notef(cmd, "left out %s: %s", omission.Operation, omission.Reason)
		} else {
			notef(cmd, "left out %s of %s: %s", omission.Part, omission.Operation, omission.Reason)
		}
	}
	for _, warning := range result.Warnings {
		notef(cmd, "warning: %s", warning)
	}
	notef(cmd, "Imported %s as the McpServer %s.", count(result.Tools, "tool"), result.Name)
	if len(result.Values) > 0 {
		notef(cmd, "Next, replace change-me in the tenant's values: %s.", strings.Join(result.Values, ", "))
	}
	return nil
}
