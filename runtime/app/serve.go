package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"evamcp.dev/operator/runtime/transport"
)

const (
	maxHeaderBytes    = 256 << 10
	readHeaderTimeout = 10 * time.Second
	// readTimeout covers a whole request. An upload moves its own deadline on while bytes keep coming.
	readTimeout = time.Minute
	// idleTimeout is longer than proxies keep an idle connection, so that we never close one that they are about to use.
	idleTimeout = 11 * time.Minute
	drainPoll   = 10 * time.Millisecond
)

// Listeners are a runtime's ports. Any may be nil.
type Listeners struct{ MCP, Admin, Peer net.Listener }

// Serve serves until ctx ends. Then it drains: it closes idle streams, goes on
// listening, and returns as soon as the calls and transfers in progress have ended.
func (a *App) Serve(ctx context.Context, listeners Listeners) error {
	var early atomic.Int64 // requests in progress that came before the drain
	handler := &transport.Handler{Gateway: a.gateway, Peers: a.peers, API: a.apiHandler}
	public := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.gateway.Draining().Err() == nil {
			early.Add(1)
			defer early.Add(-1)
		}
		if a.current.Load() == nil {
			http.Error(w, "the server has no snapshot yet; see the McpServer's status", http.StatusServiceUnavailable)
			return
		}
		handler.ServeHTTP(w, r)
	})

	group, ctx := errgroup.WithContext(ctx)
	var servers []*http.Server
	start := func(listener net.Listener, handler http.Handler) {
		server := a.newServer(handler)
		servers = append(servers, server)
		group.Go(func() error {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	if listeners.MCP != nil {
		start(listeners.MCP, public)
	}
	if listeners.Peer != nil {
		start(a.peers.Listen(listeners.Peer), public)
	}
	if listeners.Admin != nil {
		start(listeners.Admin, a.adminHandler())
	}

	<-ctx.Done()
	a.gateway.Drain()
	for early.Load() > 0 {
		time.Sleep(drainPoll)
	}
	var err error
	for _, server := range servers {
		err = errors.Join(err, server.Shutdown(context.WithoutCancel(ctx)))
	}
	return errors.Join(group.Wait(), err)
}

func (a *App) newServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: readHeaderTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(a.log.Handler(), slog.LevelWarn),
	}
}

// ServeStdio serves one chat, whose tenants getenv names, until in or ctx ends. Run Serve beside it for file links.
func (a *App) ServeStdio(ctx context.Context, in io.Reader, out io.Writer, getenv func(string) string) error {
	return transport.ServeStdio(ctx, a.gateway, in, out, getenv)
}
