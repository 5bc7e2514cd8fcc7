package app_test

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/wire"
)

func startPair(t *testing.T) (a, b *apptest.Server, d *desk) {
	t.Helper()
	t.Parallel()
	d = newDesk(t)
	replicas := apptest.StartReplicas(t, 2, deskSnapshot(d))
	return replicas[0], replicas[1], d
}

func TestAnyReplicaServesASessionAndCancelsItsCalls(t *testing.T) {
	a, b, d := startPair(t)
	session := header(wire.HeaderSession, open(t, a.URL, header(primary, "demo")))
	reply := background(func() apptest.Reply { return apptest.Do(t, http.MethodPost, b.URL, session, toolCall(7, "wait", "{}")) })
	next(t, d.arrived)
	expect(t, apptest.Do(t, http.MethodPost, a.URL, session, cancelled7), http.StatusAccepted, "")
	if next(t, d.abandoned) != "/demo" || strings.Contains(next(t, reply).Body, "jsonrpc") {
		t.Error("the call was not cancelled, or was answered")
	}
	a.Stop()
	expect(t, apptest.Do(t, http.MethodPost, b.URL, session, whoami), http.StatusOK, `"demo"`)
}

func TestSSEPostReachesItsStreamThroughAnotherReplica(t *testing.T) {
	a, b, _ := startPair(t)
	events := listen(t, a.Origin+"/sse", header(primary, "demo"))
	endpoint := next(t, events)
	for _, replica := range []*apptest.Server{b, a, b} {
		expect(t, apptest.Do(t, http.MethodPost, replica.Origin+endpoint, header(), whoami), http.StatusAccepted, "")
		if got := next(t, events); !strings.Contains(got, `"demo"`) {
			t.Errorf("got %s", got)
		}
	}
	a.Stop()
	if event := next(t, events); event != "" {
		t.Errorf("the stream outlived its replica, with %s", event)
	}
	expect(t, apptest.Do(t, http.MethodPost, b.Origin+endpoint, header(), whoami), http.StatusNotFound, "connect again")
}

func TestStrangerAtAReplicasAddressIsSentNothing(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	stranger := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	stranger.EnableHTTP2 = true
	stranger.StartTLS()
	t.Cleanup(stranger.Close)
	s := deskSnapshot(newDesk(t))
	gone := apptest.Start(t, s, func(o *app.Options) { o.Self = stranger.Listener.Addr().String() })
	endpoint := next(t, listen(t, gone.Origin+"/sse", header(primary, "demo")))

	replica := apptest.StartReplicas(t, 1, s)[0]
	expect(t, apptest.Do(t, http.MethodPost, replica.Origin+endpoint, header(), whoami), http.StatusNotFound, "connect again")
	if requests.Load() > 0 {
		t.Error("the stranger got a request")
	}

	// Nor can it call the port on which replicas meet.
	conn, err := (&tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true, Certificates: stranger.TLS.Certificates}}).DialContext(t.Context(), "tcp", replica.Options.Self)
	if err == nil {
		defer func() { _ = conn.Close() }()
		_, _ = io.WriteString(conn, "GET /mcp HTTP/1.0\r\n\r\n")
		_, err = conn.Read(make([]byte, 1))
	}
	if err == nil {
		t.Error("the replica answered a stranger")
	}
}

func TestKeyRotationLosesNoSessionAndNoForwardedCall(t *testing.T) {
	a, b, d := startPair(t)
	s := deskSnapshot(d)
	old, fresh := s.Keys[0], seal.NewKey(time.Now())
	session := header(wire.HeaderSession, open(t, a.URL, header(primary, "demo")))
	for _, keys := range []seal.Keys{{old, fresh}, {fresh, old}} {
		s.Keys = keys
		for _, replica := range []*apptest.Server{a, b} {
			replica.Load(s)
			expect(t, apptest.Do(t, http.MethodPost, b.URL, session, whoami), http.StatusOK, `"demo"`)
			events := listen(t, a.Origin+"/sse", header(primary, "demo"))
			expect(t, apptest.Do(t, http.MethodPost, b.Origin+next(t, events), header(), whoami), http.StatusAccepted, "")
		}
	}
}

func TestDrainEndsIdleStreamsAndFinishesCalls(t *testing.T) {
	server, d := start(t)
	session := header(wire.HeaderSession, open(t, server.URL, header(primary, "demo")))
	idle, busy := listen(t, server.URL, session), listen(t, server.Origin+"/sse", header(primary, "demo"))
	apptest.Do(t, http.MethodPost, server.Origin+next(t, busy), header(), toolCall(1, "wait", "{}"))
	reply := background(func() apptest.Reply {
		return apptest.Do(t, http.MethodPost, server.URL, session, toolCall(1, "wait", "{}"))
	})
	next(t, d.arrived)
	next(t, d.arrived)

	stopped, stop := context.WithCancel(t.Context())
	go func() { server.Stop(); stop() }()
	if event := next(t, idle); event != "" {
		t.Errorf("the idle stream carried %s", event)
	}
	expect(t, apptest.Do(t, http.MethodGet, server.AdminOrigin+"/readyz", nil, ""), http.StatusServiceUnavailable, "stopping")
	expect(t, apptest.Do(t, http.MethodPost, server.URL, session, whoami), http.StatusOK, `"demo"`)
	close(d.release)
	expect(t, next(t, reply), http.StatusOK, "released")
	if event := next(t, busy); !strings.Contains(event, "released") {
		t.Errorf("the SSE call gave %q", event)
	}
	next(t, stopped.Done())
}
