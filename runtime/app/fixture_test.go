package app_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

// desk is a backend whose calls wait until the test lets them go.
type desk struct {
	url                string
	arrived, abandoned chan string
	release            chan struct{}
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	d := &desk{arrived: make(chan string, 300), abandoned: make(chan string, 300), release: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.arrived <- r.Header.Get("Traceparent")
		select {
		case <-d.release:
			_, _ = io.WriteString(w, "released")
		case <-r.Context().Done():
			d.abandoned <- r.URL.Path
		}
	}))
	t.Cleanup(server.Close)
	d.url = server.URL
	return d
}

// deskSnapshot has the tools whoami, wait, attach and create_upload, and the tenants main (the default), demo and other.
func deskSnapshot(d *desk) *snapshot.Snapshot {
	tool := func(name string) snapshot.Tool {
		return snapshot.Tool{Name: name, Description: "Проверка.", Timeout: time.Minute}
	}
	whoami, wait, attach := tool("whoami"), tool("wait"), tool("attach")
	whoami.Result = json.RawMessage(`"${tenant.id}"`)
	wait.HTTP = &snapshot.HTTPCall{Backend: "desk", Method: http.MethodGet, Path: "/${tenant.id}"}
	attach.FileInputs, attach.Result = []string{"document"}, json.RawMessage(`"${files.document.name}"`)
	main := apptest.Tenant("main")
	main.Name = "Основной"
	return apptest.Snapshot(snapshot.Program{
		Instructions: "Отчёты.", Tools: []snapshot.Tool{whoami, wait, attach},
		Backends: []snapshot.Backend{{Name: "desk", Endpoint: snapshot.Endpoint{URL: d.url}}},
		Files:    &snapshot.Files{MaxSize: 1 << 20, TTL: time.Hour},
	}, main, apptest.Tenant("demo"), apptest.Tenant("other"))
}

func start(t *testing.T) (*apptest.Server, *desk) {
	t.Helper()
	t.Parallel()
	d := newDesk(t)
	return apptest.Start(t, deskSnapshot(d)), d
}

// header builds a request's headers from names and values in turn, after the token.
func header(pairs ...string) http.Header {
	h := apptest.Header()
	for i := 0; i < len(pairs); i += 2 {
		h.Add(pairs[i], pairs[i+1])
	}
	return h
}

const (
	primary, allowed = wire.HeaderTenant, wire.HeaderTenants
	initialize       = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`
)

func toolCall(id int, name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, name, arguments)
}

var whoami = toolCall(1, "whoami", "{}")

// open returns the id of a new Streamable HTTP session.
func open(t *testing.T, url string, h http.Header) string {
	t.Helper()
	reply := apptest.Do(t, http.MethodPost, url, h, initialize)
	expect(t, reply, http.StatusOK, `"protocolVersion":"2025-11-25"`)
	return reply.Header.Get(wire.HeaderSession)
}

func expect(t *testing.T, reply apptest.Reply, status int, fragment string) {
	t.Helper()
	if reply.Status != status || !strings.Contains(reply.Body, fragment) {
		t.Errorf("got %d %.400s\nwant %d with %s", reply.Status, reply.Body, status, fragment)
	}
}

// listen opens an event stream, and returns the data of its events. The channel is closed at the stream's end.
func listen(t *testing.T, url string, h http.Header) <-chan string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	events, opened := make(chan string, 300), make(chan error)
	go func() {
		defer close(events)
		response, err := apptest.HTTPClient(h).Do(request)
		if err != nil {
			opened <- err
			return
		}
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK || response.Header.Get("X-Accel-Buffering") != "no" {
			err = fmt.Errorf("got %s with %v", response.Status, response.Header)
		}
		opened <- err
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				events <- data
			}
		}
	}()
	if err := <-opened; err != nil {
		t.Fatal(err)
	}
	return events
}

// next returns the next value, which is the zero value once the channel is closed.
func next[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("timed out waiting on a channel")
	}
	return value
}

// background runs f, and delivers its result.
func background[T any](f func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- f() }()
	return result
}
