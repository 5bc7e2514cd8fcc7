package peer

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/seal"
)

// replica answers a forwarded request with its own address and the body.
type replica struct {
	*Set
	server   *http.Server
	declines atomic.Bool
}

func (p *replica) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p.declines.Load() {
		Decline(w)
		return
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s", p.self, body)
}

// startReplicas gives each replica the list in another order, as DNS does.
func startReplicas(t *testing.T, n int) []*replica {
	ring, err := seal.NewRing(seal.Keys{seal.NewKey(time.Now())})
	if err != nil {
		t.Fatal(err)
	}
	replicas, addresses := make([]*replica, n), make([]string, n)
	for i := range replicas {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		addresses[i] = listener.Addr().String()
		lookup := func(context.Context) ([]string, error) { return slices.Concat(addresses[i:], addresses[:i]), nil }
		p := &replica{Set: NewSet(addresses[i], lookup, ring, slog.New(slog.DiscardHandler))}
		p.server = &http.Server{Handler: p, ReadHeaderTimeout: time.Minute}
		go func() { _ = p.server.Serve(p.Listen(listener)) }()
		t.Cleanup(func() { _ = p.server.Close() })
		replicas[i] = p
	}
	return replicas
}

// servedBy returns the address of the replica that serves a request which arrives at p.
func (p *replica) servedBy(t *testing.T, home, key string) string {
	t.Helper()
	response := httptest.NewRecorder()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/mcp", nil)
	routed, err := p.Route(&deadlineless{response}, request, []byte("the body"), home, key)
	if !routed && err == nil && response.Body.Len() == 0 {
		return p.self
	}
	address, whole := strings.CutSuffix(response.Body.String(), " the body")
	if !routed || err != nil || !whole {
		t.Fatalf("routed: %v, error: %v, response: %q", routed, err, response.Body)
	}
	return address
}

type deadlineless struct{ *httptest.ResponseRecorder }

func (deadlineless) SetWriteDeadline(time.Time) error { return nil }

// chosen returns who serves each of many chats, and fails if the answer depends on where a request arrives.
func chosen(t *testing.T, entries []*replica, home string) []string {
	t.Helper()
	servers := make([]string, 64)
	for chat := range servers {
		servers[chat] = entries[0].servedBy(t, home, fmt.Sprint(chat))
		for _, entry := range entries[1:] {
			if other := entry.servedBy(t, home, fmt.Sprint(chat)); other != servers[chat] {
				t.Fatalf("chat %d is served by both %s and %s", chat, servers[chat], other)
			}
		}
	}
	return servers
}

func distinct(addresses []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

func TestRouteGoesHomeWhileHomeTakesRequests(t *testing.T) {
	replicas := startReplicas(t, 3)
	if got := distinct(chosen(t, replicas, replicas[0].self)); !slices.Equal(got, []string{replicas[0].self}) {
		t.Errorf("served by %q, and home is %s", got, replicas[0].self)
	}
}

func TestEveryReplicaPicksTheSameSuccessor(t *testing.T) {
	for name, lose := range map[string]func(*replica){
		"home is gone":     func(p *replica) { _ = p.server.Close() },
		"home is stopping": func(p *replica) { p.declines.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			replicas := startReplicas(t, 4)
			home, second := replicas[0], replicas[1]
			lose(home)
			before := chosen(t, replicas[1:], home.self)
			if got := distinct(before); len(got) != 3 || slices.Contains(got, home.self) {
				t.Errorf("the chats of %s went to %q, and should spread over the other three", home.self, got)
			}
			second.declines.Store(true)
			for chat, after := range chosen(t, replicas[2:], home.self) {
				if moved := after != before[chat]; moved != (before[chat] == second.self) {
					t.Errorf("with %s stopping too, chat %d went from %s to %s", second.self, chat, before[chat], after)
				}
			}
		})
	}
}

func TestForwardedUploadOutlastsTheServersReadTimeout(t *testing.T) {
	const readTimeout = 200 * time.Millisecond
	replicas := startReplicas(t, 2)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := replicas[0].Forward(w, r, replicas[1].self); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	}))
	front.Config.ReadTimeout = readTimeout
	front.Start()
	t.Cleanup(front.Close)
	body, slowly := io.Pipe()
	go func() {
		_, _ = io.WriteString(slowly, "the ")
		time.Sleep(3 * readTimeout)
		_, _ = io.WriteString(slowly, "body")
		_ = slowly.Close()
	}()
	response, err := front.Client().Post(front.URL, "text/plain", body)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got, err := io.ReadAll(response.Body); err != nil || string(got) != replicas[1].self+" the body" {
		t.Errorf("got %q, %v", got, err)
	}
}
