package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"evamcp.dev/operator/internal/cli/check"
)

func newCheckCommand() *cobra.Command {
	var server targetFlags
	var options check.Options
	cmd := &cobra.Command{
		Use:   "check {URL | -- COMMAND...}",
		Short: "Play EVA against any MCP server, and print its checklist",
		Long: `Play EVA against any MCP server, and print EVA's checklist: pass, fail or not tested,
with the evidence and the fix. It exits 1 if an item fails.

No business tool is called unless --tool names one. That tool is called up to three times,
and its links are used, so choose one that is harmless.`,
		Example: `  evamcp check http://127.0.0.1:8080/mcp --token "$TOKEN"

  # Also check that a call is refused for a tenant outside the list, and check the links
  evamcp check "$URL" --token "$TOKEN" --tenant main --tool export_report --arg period=2025

  # A server on stdio
  evamcp check -- python server.py`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.Server, args, err = server.target(cmd, args); err != nil {
				return err
			}
			options.Timeout = server.timeout
			if err := checkOptions(options, args); err != nil {
				return err
			}
			items := check.Run(cmd.Context(), options)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			return printChecklist(cmd, items)
		},
	}
	server.register(cmd, time.Minute)
	flags := cmd.Flags()
	flags.StringVarP(&options.Tenant, "tenant", "t", "", "the `id` of the tenant to connect as (default: the catalog's default)")
	flags.StringVar(&options.Tool, "tool", "", "the `name` of a business tool that may be called")
	flags.StringArrayVar(&options.Arguments, "arg", nil, "an argument of that tool, as `NAME=VALUE` or NAME:=JSON")
	flags.StringVar(&options.File, "file", "", "the `file` to send to its upload form (default: a line of text)")
	flags.StringSliceVar(&options.BusinessFields, "business-field", nil, "the `name` of an argument that only looks like a tenant or a credential")
	return cmd
}

func checkOptions(options check.Options, extra []string) (err error) {
	switch {
	case len(extra) > 0:
		err = usagef("unexpected %q; name a tool with --tool, and its arguments with --arg", extra[0])
	case options.Tool == "" && (len(options.Arguments) > 0 || options.File != ""):
		err = usagef("--arg and --file need --tool")
	case options.File != "":
		_, err = newLocalFile("", options.File)
	}
	return err
}

func printChecklist(cmd *cobra.Command, items []check.Item) (err error) {
	totals := map[check.Status]int{}
	var text strings.Builder
	for _, item := range items {
		totals[item.Status]++
		writeItem(&text, item)
	}
	fmt.Fprintf(&text, "\n%d passed, %d failed, %d not tested\n", totals[check.Pass], totals[check.Fail], totals[check.NotTested])
	if wantsJSON(cmd) {
		err = printJSON(cmd, struct {
			Passed bool         `json:"passed"`
			Items  []check.Item `json:"items"`
		}{totals[check.Fail] == 0, items})
	} else {
		err = printText(cmd, text.String())
	}
	if err == nil && totals[check.Fail] > 0 {
		return errReported
	}
	return err
}

func writeItem(text *strings.Builder, item check.Item) {
	const indent, maxEvidence = "            ", 20
	status := string(item.Status)
	if item.Status == check.Fail {
		status = strings.ToUpper(status)
	}
	fmt.Fprintf(text, "%-*s%s (%s)\n", len(indent), status, item.Title, item.Rules)
	for _, line := range item.Evidence[:min(len(item.Evidence), maxEvidence)] {
		text.WriteString(indent + "  " + line + "\n")
	}
	if more := len(item.Evidence) - maxEvidence; more > 0 {
		fmt.Fprintf(text, "%s  and %d more; --output json shows all\n", indent, more)
	}
	if item.Fix != "" {
		text.WriteString(indent + "  Fix: " + item.Fix + "\n")
	}
}
