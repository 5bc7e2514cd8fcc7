// Command operator runs McpServers in a Kubernetes cluster.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"evamcp.dev/operator/internal/controller"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/layout"
)

func main() {
	if err := run(); err != nil {
		slog.Error("the operator has stopped", "error", err)
		os.Exit(1)
	}
}

func run() error {
	var level slog.LevelVar
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: &level})))
	log.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	klog.SetSlogLogger(slog.Default())

	// The heap is mostly caches, and peaks while they are first filled. The operator has CPU to spare.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
	options, err := parseFlags(&level)
	if err != nil {
		return err
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	ctx := signals.SetupSignalHandler()
	mgr, err := controller.NewManager(ctx, cluster, options)
	if err != nil {
		return err
	}
	slog.Info("starting", "version", layout.Version, "runtimeImage", options.RuntimeImage, "namespaces", options.Namespaces)
	return mgr.Start(ctx)
}

func parseFlags(level *slog.LevelVar) (options controller.Options, err error) {
	flag.StringVar(&options.RuntimeImage, "runtime-image", "", "the `image` that servers run (required)")
	flag.Func("namespaces", "the `namespaces` to watch, separated by commas (default all)", func(list string) error {
		options.Namespaces = strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
		return nil
	})
	flag.Func("server-defaults", "a YAML `file` with the proxy, CA bundle, pull secrets and resources of every server", func(path string) error {
		text, err := os.ReadFile(path)
		if err == nil {
			options.Defaults, err = render.ParseDefaults(text)
		}
		return err
	})
	flag.BoolVar(&options.Manager.LeaderElection, "leader-elect", false, "work only while holding the lease, so that several replicas can run")
	flag.StringVar(&options.Manager.Metrics.BindAddress, "metrics-bind-address", ":8080", "the `address` of /metrics; 0 turns it off")
	flag.StringVar(&options.Manager.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "the `address` of /healthz and /readyz; 0 turns them off")
	flag.TextVar(level, "log-level", new(slog.LevelVar), "debug, info, warn or error")
	flag.Parse()

	options.OperatorNamespace = os.Getenv("POD_NAMESPACE")
	if options.RuntimeImage == "" || options.OperatorNamespace == "" {
		return options, errors.New("set --runtime-image, and POD_NAMESPACE to the operator's own namespace, as the chart does")
	}
	if flag.NArg() > 0 {
		return options, fmt.Errorf("unexpected argument %q; see --help", flag.Arg(0))
	}
	options.Manager.LeaderElectionID = render.Manager
	options.Manager.LeaderElectionNamespace = options.OperatorNamespace
	options.Manager.LeaderElectionReleaseOnCancel = true
	return options, nil
}
