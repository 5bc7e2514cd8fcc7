// Package apptest runs a real runtime inside a test, and connects independent clients to it.
package apptest

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
)

// Token is the token that Snapshot admits and that clients send.
const Token = "test-token"

// Snapshot returns a snapshot of program with the given tenants, the first of them the default.
// With none, the server has no tenants.
func Snapshot(program snapshot.Program, tenants ...snapshot.Tenant) *snapshot.Snapshot {
	s := &snapshot.Snapshot{
		Server:  snapshot.Server{Name: "test", Auth: snapshot.Auth{TokenDigests: []string{snapshot.TokenDigest(Token)}}},
		Program: program,
		Tenants: slices.SortedFunc(slices.Values(tenants), func(a, b snapshot.Tenant) int { return strings.Compare(a.ID, b.ID) }),
		Keys:    keys,
	}
	if len(tenants) > 0 {
		s.Server.DefaultTenant = tenants[0].ID
	}
	return s
}

var keys = seal.Keys{seal.NewKey(time.Now())}

// Tenant returns a tenant with values given as names and texts in turn. A name that starts with "secret" came from a Secret.
func Tenant(id string, values ...string) snapshot.Tenant {
	t := snapshot.Tenant{ID: id, UID: "uid-" + id, Name: strings.ToUpper(id), Values: snapshot.Values{}}
	for pair := range slices.Chunk(values, 2) {
		t.Values[pair[0]] = snapshot.Value{Text: pair[1], Secret: strings.HasPrefix(pair[0], "secret")}
	}
	return t
}

// Server is one running replica.
type Server struct {
	App *app.App
	// Origin is the replica's scheme, host and port, and URL its Streamable HTTP endpoint.
	Origin, URL, AdminOrigin string
	Options                  app.Options
	// Stop drains and closes the replica. The test's end calls it too.
	Stop func()

	t      testing.TB
	output *output
}

// Start serves s until the test ends. If s has no link origin, the replica's own is used.
func Start(t testing.TB, s *snapshot.Snapshot, changes ...func(*app.Options)) *Server {
	t.Helper()
	return start(t, s, nil, changes)
}

// StartReplicas starts n replicas that share a file store and can reach each other.
func StartReplicas(t testing.TB, n int, s *snapshot.Snapshot, changes ...func(*app.Options)) []*Server {
	t.Helper()
	listeners, addresses, files := make([]net.Listener, n), make([]string, n), t.TempDir()
	for i := range n {
		listeners[i] = listen(t)
		addresses[i] = listeners[i].Addr().String()
	}
	replicas := make([]*Server, n)
	for i := range n {
		replicas[i] = start(t, s, listeners[i], append([]func(*app.Options){func(o *app.Options) {
			o.FilesDir, o.Self = files, addresses[i]
			o.Replicas = func(context.Context) ([]string, error) { return addresses, nil }
		}}, changes...))
	}
	return replicas
}

func start(t testing.TB, s *snapshot.Snapshot, peers net.Listener, changes []func(*app.Options)) *Server {
	t.Helper()
	listeners := app.Listeners{MCP: listen(t), Admin: listen(t), Peer: peers}
	server := &Server{t: t, output: new(output), Origin: "http://" + listeners.MCP.Addr().String(), AdminOrigin: "http://" + listeners.Admin.Addr().String()}
	server.URL = server.Origin + s.Server.Path + layout.MCPPath
	server.Options = app.Options{
		FilesDir: t.TempDir(), WorkDir: t.TempDir(), Audit: server.output,
		Log: slog.New(slog.NewJSONHandler(server.output, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	for _, change := range changes {
		change(&server.Options)
	}
	var err error
	if server.App, err = app.New(server.Options); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- server.App.Serve(ctx, listeners) }()
	server.Stop = sync.OnceFunc(func() {
		cancel()
		for _, err := range []error{<-served, server.App.Close()} {
			if err != nil {
				t.Errorf("stop the runtime: %v", err)
			}
		}
	})
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		if server.Stop(); t.Failed() {
			t.Logf("the end of the runtime's log:\n%s", server.output.tail())
		}
	})
	server.Load(s)
	return server
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

// Load puts a copy of s in service, by way of its stored form.
func (s *Server) Load(next *snapshot.Snapshot) {
	s.t.Helper()
	packed, err := next.Encode()
	if err == nil {
		next, err = snapshot.Decode(packed)
	}
	if err == nil {
		if next.Server.Origin == "" {
			next.Server.Origin = s.Origin
		}
		err = s.App.Load(next, snapshot.Hash(packed))
	}
	if err != nil {
		s.t.Fatalf("load the snapshot: %v", err)
	}
}

// Logs returns the log and audit lines so far. An audit line may take a moment to arrive.
func (s *Server) Logs() string { return s.output.String() }

// Eventually waits until condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

func (o *output) tail() string {
	text := o.String()
	return text[max(0, len(text)-4<<10):]
}
