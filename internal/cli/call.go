package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"evamcp.dev/operator/internal/cli/eva"
	"evamcp.dev/operator/internal/spelling"
	"evamcp.dev/operator/runtime/wire"
)

// caller is one run of the call command.
type caller struct {
	targetFlags
	tenant, linkBase, saveDir, statusTool string
	allowed, files                        []string
	noWait, noDownload                    bool

	cmd      *cobra.Command
	server   eva.Target
	session  *eva.Session
	tools    eva.Tools
	progress *progress
}

func newCallCommand() *cobra.Command {
	c := new(caller)
	cmd := &cobra.Command{
		Use:   "call {URL [TOOL [NAME=VALUE...]] | [TOOL [NAME=VALUE...]] -- COMMAND...}",
		Short: "List a server's tools, or call one as a tenant",
		Long: `List a server's tools, or call one as a tenant, and do EVA's part for files:
upload a local file, follow a job to its end, and save the downloads.

In NAME=VALUE, the value takes the type that the tool declares. NAME:=JSON is sent as written.`,
		Example: `  # List the tools, then call one
  evamcp call http://127.0.0.1:8080/mcp --token "$TOKEN"
  evamcp call http://127.0.0.1:8080/mcp get_report period=2025 --tenant main --token "$TOKEN"

  # Upload a file, and pass its fileId as the argument "document"
  evamcp call "$URL" attach_document order=7 --file document=act.pdf --tenant main

  # Start a job, send it a file, wait, and save the results in out/
  evamcp call "$URL" recognize_text --file scan.png --save-dir out --tenant main

  # A server on stdio
  evamcp call search query=договор --tenant main -- python server.py`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	c.register(cmd, 10*time.Minute)
	flags := cmd.Flags()
	flags.StringVarP(&c.tenant, "tenant", "t", "", "the `id` of the primary tenant")
	flags.StringSliceVar(&c.allowed, "tenants", nil, "the `ids` of further allowed tenants, separated by commas")
	flags.StringArrayVar(&c.files, "file", nil, "upload `[ARGUMENT=]PATH`, as that argument's fileId or to the tool's own uploadUrl")
	flags.StringVar(&c.saveDir, "save-dir", ".", "the `folder` for downloads; no file in it is replaced")
	flags.BoolVar(&c.noDownload, "no-download", false, "print download links without fetching them")
	flags.BoolVar(&c.noWait, "no-wait", false, "leave a job running and print its id")
	flags.StringVar(&c.statusTool, "status-tool", "", "the `tool` that reports on a job (default: the one whose name holds \"status\" and that takes a jobId)")
	flags.StringVar(&c.linkBase, "public-base-url", "", "ask for links on this `origin`, as behind kubectl port-forward")
	return cmd
}

func (c *caller) run(cmd *cobra.Command, args []string) error {
	server, words, err := c.target(cmd, args)
	if err != nil {
		return err
	}
	c.cmd, c.server, c.progress = cmd, server, newProgress(cmd.ErrOrStderr())
	defer c.progress.clear()
	if err := c.connect(cmd.Context()); err != nil {
		return err
	}
	defer c.session.Close()
	if len(words) == 0 {
		return c.printTools()
	}
	return c.callAndFollow(cmd.Context(), words[0], words[1:])
}

func (c *caller) connect(ctx context.Context) (err error) {
	if c.tenant == "" && len(c.allowed) > 0 {
		return usagef("--tenants adds to the primary tenant; name that with --tenant")
	}
	chat := eva.As(c.tenant)
	chat.LinkBase = c.linkBase
	chat.Allowed = append(chat.Allowed, slices.DeleteFunc(c.allowed, func(id string) bool { return id == c.tenant })...)
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if c.session, err = c.server.Connect(ctx, chat); err != nil {
		return connectionFailure(err)
	}
	if c.tools, err = c.session.Tools(ctx); err != nil {
		c.session.Close()
		return connectionFailure(err)
	}
	c.session.OnProgress(func(done, total float64, message string) {
		if total > 0 {
			c.progress.showf("%.0f%% %s", 100*done/total, message)
		} else {
			c.progress.showf("%g %s", done, message)
		}
	})
	return nil
}

func (c *caller) printTools() error {
	entries := make([]json.RawMessage, len(c.tools))
	var text strings.Builder
	for i, tool := range c.tools {
		entries[i] = tool.JSON
		text.WriteString(signature(tool) + "\n")
		if tool.Description != "" {
			text.WriteString("    " + eva.Excerpt(tool.Description) + "\n")
		}
	}
	if wantsJSON(c.cmd) {
		return printJSON(c.cmd, map[string][]json.RawMessage{"tools": entries})
	}
	return printText(c.cmd, cmp.Or(text.String(), "The server has no tools.\n"))
}

// signature shows a tool as it would be typed.
func signature(tool eva.Tool) string {
	words := []string{tool.Name}
	for _, parameter := range tool.Parameters() {
		word := parameter.Name + "=" + cmp.Or(strings.ToUpper(strings.Join(parameter.Types, "|")), "VALUE")
		if !parameter.Required {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (c *caller) callAndFollow(ctx context.Context, name string, words []string) error {
	if err := c.requireTenant(ctx, name); err != nil {
		return err
	}
	tool, found := c.tools.Find(name)
	if !found {
		return fmt.Errorf("the server lists no tool %q%s", name, cmp.Or(spelling.Hint(name, c.tools.Names()), "; leave out the name to see its tools"))
	}
	arguments, err := tool.ParseArguments(words)
	if err != nil {
		return usagef("%w", err)
	}
	result, err := c.callWithFiles(ctx, tool, arguments)
	if err == nil && !c.noWait {
		result, err = c.followJob(ctx, result)
	}
	var saved []string
	if err == nil && !c.noDownload {
		saved, err = c.saveDownloads(ctx, result.Links().Downloads)
	}
	c.progress.clear()
	return errors.Join(c.printResult(result, saved), err)
}

// requireTenant stops a call that a hand-written server might run as its default tenant.
func (c *caller) requireTenant(ctx context.Context, tool string) error {
	if _, hasTenants := c.tools.Find(wire.CatalogTool); !hasTenants || c.tenant != "" || tool == wire.CatalogTool {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	catalog, _ := c.session.Catalog(ctx) // only for the hint
	ids := make([]string, len(catalog))
	for i, tenant := range catalog {
		ids[i] = tenant.ID
	}
	return usagef("this server has tenants; name one with --tenant: %s", eva.Excerpt(strings.Join(ids, ", ")))
}

func (c *caller) call(ctx context.Context, tool string, arguments eva.Arguments) (eva.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	result, err := c.session.Call(ctx, tool, arguments)
	if err != nil {
		err = connectionFailure(fmt.Errorf("%s: %w", tool, err))
	}
	return result, err
}

// printResult prints whatever the tool returned, even if later steps failed: its links and ids are still good.
func (c *caller) printResult(result eva.Result, saved []string) error {
	switch {
	case result.JSON == nil:
		return nil
	case wantsJSON(c.cmd):
		return printJSON(c.cmd, struct {
			Result json.RawMessage `json:"result"`
			Saved  []string        `json:"saved,omitempty"`
		}{result.JSON, saved})
	case result.IsError:
		return nil
	}
	text := cmp.Or(result.Text(), string(result.Structured))
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(text), "", "  ") == nil {
		text = indented.String()
	}
	return printText(c.cmd, strings.TrimSuffix(text, "\n")+"\n")
}
