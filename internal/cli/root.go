// Package cli holds the evamcp commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"evamcp.dev/operator/internal/spelling"
	"evamcp.dev/operator/runtime/layout"
)

// Main runs the command line of this process and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root, started := newRootCommand(), false
	noteStart(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	case !started:
		err = &exitError{exitUsage, err}
	}
	return reportFailure(cmd, err)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "evamcp",
		Short: "Run, check and call MCP servers for EVA",
		Long: `Run, check and call MCP servers for EVA, with or without a cluster.

Exit codes: 0 success; 1 a resource, check or call failed; 2 a wrong command line;
3 a file, server or cluster could not be reached; 130 interrupted.`,
		Example: `  evamcp import openapi api.yaml > server.yaml
  evamcp validate -f server.yaml
  evamcp serve -f server.yaml
  evamcp check http://127.0.0.1:8080/mcp --token "$TOKEN"`,
		Version:       layout.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addOutputFlag(root)
	root.SetFlagErrorFunc(hintAtFlag)
	root.AddCommand(newServeCommand(), newValidateCommand(), newRenderCommand(), newConnectCommand(), newCheckCommand(), newCallCommand(), newImportCommand())
	return root
}

func hintAtFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, "--"+flag.Name) })
	return fmt.Errorf("%w%s", err, spelling.Hint(unknown.GetSpecifiedName(), known))
}

// noteStart tells the errors of a command's own work from those of its command line.
func noteStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		noteStart(child, started)
	}
}

const (
	exitFailed      = 1
	exitUsage       = 2
	exitUnreachable = 3
	exitInterrupted = 130
)

// errReported ends a command that has printed its own verdict.
var errReported = errors.New("failed")

// exitError is an error with an exit code other than exitFailed.
type exitError struct {
	code int
	error
}

func (e *exitError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, args...)}
}

func unreachable(err error) error { return &exitError{exitUnreachable, err} }

func reportFailure(cmd *cobra.Command, err error) int {
	code := exitFailed
	if coded, ok := errors.AsType[*exitError](err); ok {
		code = coded.code
	}
	if errors.Is(err, errReported) {
		return code
	}
	notef(cmd, "evamcp: %v", err)
	if code == exitUsage {
		notef(cmd, "Run '%s --help' for examples.", cmd.CommandPath())
	}
	return code
}
