// Command runtime serves one McpServer in a pod, from the snapshot that the operator mounts.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/peer"
)

func main() {
	app.RunHelper()
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	var err error
	switch strings.Join(os.Args[1:], " ") {
	case "":
		err = serve()
	case "install":
		err = install()
	default:
		err = errors.New("usage: runtime [install]")
	}
	if err != nil {
		slog.Error("the runtime stopped", "error", err)
		os.Exit(1)
	}
}

func serve() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	app.TuneProcess()
	runtime, err := app.New(podOptions())
	if err != nil {
		return err
	}
	runtime.Follow(filepath.Join(layout.SnapshotDir, layout.SnapshotKey))

	var listeners app.Listeners
	for port, listener := range map[int]*net.Listener{
		layout.MCPPort: &listeners.MCP, layout.AdminPort: &listeners.Admin, layout.PeerPort: &listeners.Peer,
	} {
		if *listener, err = app.Listen(ctx, ":"+strconv.Itoa(port)); err != nil {
			return errors.Join(err, runtime.Close())
		}
	}
	slog.Info("serving", "version", layout.Version, "port", layout.MCPPort)
	return errors.Join(runtime.Serve(ctx, listeners), runtime.Close())
}

func podOptions() app.Options {
	memory, _ := strconv.ParseInt(os.Getenv(layout.EnvMemoryLimit), 10, 64)
	options := app.Options{
		FilesDir: layout.FilesDir, WorkDir: layout.WorkDir, InPod: true, MemoryLimit: memory, Audit: os.Stdout,
		Hidden:          append(filepath.SplitList(os.Getenv(layout.EnvHiddenPaths)), layout.SnapshotDir),
		HiddenVariables: strings.FieldsFunc(os.Getenv(layout.EnvHiddenVariables), func(r rune) bool { return r == ',' }),
	}
	if ip := os.Getenv(layout.EnvPodIP); ip != "" {
		options.Self = net.JoinHostPort(ip, strconv.Itoa(layout.PeerPort))
		options.Replicas = peer.DNS(os.Getenv(layout.EnvPeerService), layout.PeerPort)
	}
	return options
}

// install copies the runtime to where a user's image can run it. Images need not have cp.
func install() error {
	program, err := os.Open(layout.ImageProgram)
	if err != nil {
		return err
	}
	// A restarted init container finds its own earlier copy, which may be running.
	partial := layout.InstalledProgram + ".partial"
	copied, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err == nil {
		_, err = io.Copy(copied, program)
		err = errors.Join(err, copied.Close())
	}
	if err = errors.Join(err, program.Close()); err != nil {
		return fmt.Errorf("copy the runtime: %w", err)
	}
	return os.Rename(partial, layout.InstalledProgram)
}
