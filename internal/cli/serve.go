package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"evamcp.dev/operator/internal/cli/local"
	"evamcp.dev/operator/internal/manifest"
	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/runtime/snapshot"
)

// server is one run of the serve command.
type server struct {
	manifestFlags
	name, listen, adminListen, dataDir string
	stdio, noSandbox                   bool

	cmd     *cobra.Command
	log     *slog.Logger
	runtime *app.App
	loads   int
}

func newServeCommand() *cobra.Command {
	s := new(server)
	cmd := &cobra.Command{
		Use:   "serve -f FILE_OR_DIR...",
		Short: "Run a McpServer from files, with no cluster",
		Long: `Run a McpServer from files, with the same runtime as in a cluster.

McpTenants, Secrets and ConfigMaps come from the same files, which are reloaded when they change.
After a mistake the last good tools stay in service, while tenants and tokens follow the files that parse.
The Ingress host and path are ignored, and programs run on this machine, not in spec.image.`,
		Example: `  evamcp serve -f examples/quickstart.yaml
  evamcp serve -f manifests/ --server erp --listen 127.0.0.1:9000

  # As a stdio source, which EVA starts for each chat
  EVA_TENANT_ID=main evamcp serve -f /etc/mcp/erp.yaml --stdio`,
		RunE: s.run,
	}
	s.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.name, "server", "", "the `name` of the McpServer, if the files hold several")
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8080", "the `address` for MCP and file links; with --stdio, a free port is the default")
	flags.StringVar(&s.adminListen, "admin-listen", "", "the `address` for /healthz, /readyz and /metrics (default: none)")
	flags.StringVar(&s.dataDir, "data-dir", "", "the `folder` for keys, the token, files and jobs (default ~/.evamcp)")
	flags.BoolVar(&s.stdio, "stdio", false, "serve one chat on stdin and stdout, as the tenants in EVA_TENANT_ID and EVA_TENANT_IDS")
	flags.BoolVar(&s.noSandbox, "no-sandbox", false, "run programs without Landlock, as on macOS and Windows; they can then read every tenant's data")
	cobra.CheckErr(cmd.MarkFlagDirname("data-dir"))
	return cmd
}

func (s *server) run(cmd *cobra.Command, _ []string) error {
	s.cmd, s.log = cmd, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if wantsJSON(cmd) {
		s.log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	}
	slog.SetDefault(s.log)
	if s.stdio && slices.Contains(s.paths.Names, manifest.Stdin) {
		return usagef("with --stdio, standard input carries MCP; give -f a file")
	}
	listeners, err := s.openPorts(cmd.Context())
	if err != nil {
		return err
	}
	project, first, err := s.openProject(cmd.Context(), originOf(listeners.MCP))
	if err != nil {
		return err
	}
	app.TuneProcess()
	store := project.Store()
	s.runtime, err = app.New(app.Options{
		FilesDir: store.FilesDir(), WorkDir: store.WorkDir(), Hidden: first.Hidden, NoSandbox: s.noSandbox, Log: s.log, Audit: cmd.ErrOrStderr(),
	})
	if err != nil {
		return err
	}
	if err = s.load(first); err == nil {
		err = s.announce(first, listeners, store)
	}
	if err == nil {
		err = s.serve(cmd.Context(), project, listeners)
	}
	return errors.Join(err, s.runtime.Close())
}

func (s *server) openPorts(ctx context.Context) (listeners app.Listeners, err error) {
	if s.stdio && !s.cmd.Flags().Changed("listen") {
		s.listen = "127.0.0.1:0"
	}
	if listeners.MCP, err = listen(ctx, "--listen", s.listen); err == nil && s.adminListen != "" {
		listeners.Admin, err = listen(ctx, "--admin-listen", s.adminListen)
	}
	return listeners, err
}

func listen(ctx context.Context, flag, address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, usagef("%s %q is not HOST:PORT; write it like 127.0.0.1:8080", flag, address)
	}
	listener, err := app.Listen(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("%w; give %s another address, such as 127.0.0.1:0 for any free port", err, flag)
	}
	return listener, nil
}

// originOf turns "every interface" into an address that a client can use.
func originOf(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

func (s *server) openProject(ctx context.Context, origin string) (*local.Project, local.Update, error) {
	project, first, err := local.Open(ctx, local.Options{
		Paths: s.paths, Stdin: s.cmd.InOrStdin(), Server: s.name, Namespace: s.namespace, DataDir: s.dataDir, Origin: origin, Log: s.log,
	})
	if mistakes, ok := errors.AsType[*local.MistakesError](err); ok {
		s.report(mistakes.Problems)
		err = fmt.Errorf("the files have %s, so nothing is served", count(mistakes.Count(manifest.Error), "error"))
	} else if errors.Is(err, fs.ErrNotExist) {
		err = unreachable(err)
	}
	return project, first, err
}

func (s *server) serve(ctx context.Context, project *local.Project, listeners app.Listeners) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.runtime.Serve(ctx, listeners) })
	group.Go(func() error {
		project.Follow(ctx, s.reload)
		return nil
	})
	group.Go(func() error {
		s.reportHiddenTools(ctx)
		return nil
	})
	if s.stdio {
		// A client that closes its end must not kill us before the children are stopped.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		group.Go(func() error {
			defer stop()
			return s.runtime.ServeStdio(ctx, s.cmd.InOrStdin(), s.cmd.OutOrStdout(), os.Getenv)
		})
	}
	return group.Wait()
}

// reportHiddenTools logs, once each, what status.upstreams would say in a cluster.
func (s *server) reportHiddenTools(ctx context.Context) {
	told := map[string][]snapshot.HiddenTool{}
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		for _, upstream := range s.runtime.Upstreams() {
			for _, tool := range upstream.Hidden {
				if !slices.Contains(told[upstream.Name], tool) {
					s.log.Warn("an upstream's tool is hidden", "upstream", upstream.Name, "tool", tool.Name, "reason", tool.Reason)
				}
			}
			told[upstream.Name] = upstream.Hidden
		}
	}
}

func (s *server) load(update local.Update) error {
	s.report(update.Problems)
	if s.stdio {
		update.Snapshot.Server.Auth = snapshot.Auth{} // the port is for links alone
	}
	s.loads++
	s.runtime.SetHidden(update.Hidden)
	return s.runtime.Load(update.Snapshot, strconv.Itoa(s.loads))
}

func (s *server) reload(update local.Update) {
	err := s.load(update)
	switch tenants, mistakes := len(update.Snapshot.Tenants), update.Problems.Count(manifest.Error); {
	case err != nil:
		s.log.Error("reloaded tenants and tokens, and kept the last good tools", "error", err, "tenants", tenants)
	case mistakes > 0:
		s.log.Warn("reloaded what is right, and kept the last good version of the rest", "errors", mistakes, "tenants", tenants)
	default:
		s.log.Info("reloaded", "tools", len(update.Snapshot.Program.Tools), "tenants", tenants)
	}
}

func (s *server) report(problems manifest.Problems) {
	if !wantsJSON(s.cmd) {
		noteProblems(s.cmd, problems)
		return
	}
	for _, problem := range problems {
		level := slog.LevelWarn
		if problem.Severity == manifest.Error {
			level = slog.LevelError
		}
		s.log.Log(s.cmd.Context(), level, problem.Message, "file", problem.File, "line", problem.Line, "resource", problem.Resource, "field", problem.Field)
	}
}
