//go:build interop

// Package faults breaks a real evamcp serve, and checks what its clients see. test/e2e does the same in a cluster.
package faults

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/wire"
	"evamcp.dev/operator/test/servetest"
)

// rig is a server whose tool wait blocks in its backend until the test releases it.
type rig struct {
	*servetest.Server
	t                *testing.T
	spec             string
	arrived, release chan struct{}
}

const rigSpec = `apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata: {name: rig}
spec:
  tenants: {default: main}
  files: {maxSize: 8Mi}
  httpBackends: [{name: api, baseUrl: %q}]
  upstreams:
    - {name: shared, sharing: Tenant, toolPrefix: shared_, stdio: {command: [%q, upstream]}}
  tools:
    - {name: whoami, description: Имя., result: "${tenant.id}"}
    - {name: wait, description: Ждёт., http: {backend: api, path: /wait}}
    - {name: size, description: Размер., fileInputs: [document], result: {size: "${files.document.size}"}}
    - name: echo
      description: Эхо.
      inputSchema: {type: object, properties: {text: {type: string}}}
      result: ${args.text}
`

func tenantManifest(id, spec string) string {
	return "---\napiVersion: evamcp.dev/v1alpha1\nkind: McpTenant\nmetadata: {name: " + id + "}\nspec: {" + spec + "}\n"
}

var bothTenants = tenantManifest("main", "") + tenantManifest("demo", "")

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	return newRigOf(t, servetest.Binary(t), "")
}

func newRigOf(t *testing.T, program, moreSpec string) *rig {
	t.Helper()
	r := &rig{t: t, arrived: make(chan struct{}, 100), release: make(chan struct{})}
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.arrived <- struct{}{}
		select {
		case <-r.release:
			_, _ = io.WriteString(w, "released")
		case <-request.Context().Done():
		}
	}))
	t.Cleanup(backend.Close)
	r.spec = fmt.Sprintf(rigSpec, backend.URL, ownProgram(t)) + moreSpec
	r.Server = servetest.StartProgram(t, program, r.spec+bothTenants)
	return r
}

func headerFor(server *servetest.Server, tenants ...string) http.Header {
	header := apptest.Header(tenants...)
	header.Set("Authorization", "Bearer "+server.Token)
	return header
}

func (r *rig) connect(tenant string) *apptest.Chat {
	r.t.Helper()
	return apptest.Dial(r.t, apptest.Streamable(r.URL, headerFor(r.Server, tenant)), wire.Revision20251125, nil)
}

// startWaiting returns once a call of wait has reached the backend. The channel gives the call's text or error.
func (r *rig) startWaiting(chat *apptest.Chat) <-chan string {
	r.t.Helper()
	outcome := make(chan string, 1)
	go func() { text, _ := chat.Try("wait", ""); outcome <- text }()
	await(r.t, r.arrived)
	return outcome
}

func await[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(2 * time.Minute):
		t.Fatal("timed out waiting on a channel")
	}
	return value
}

type upload struct{ FileID, JobID, UploadURL string }

func (u upload) argument() string { return `{"document":"` + u.FileID + `"}` }

func (r *rig) reserve(chat *apptest.Chat) (u upload) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(chat.Call("create_upload", `{"fileName":"скан.bin"}`)), &u); err != nil {
		r.t.Fatal(err)
	}
	return u
}

// send uploads a file, and returns the status and body of the reply, or the error.
func (u upload) send(t *testing.T, file io.Reader) string {
	form := io.MultiReader(
		strings.NewReader("--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\n"), file, strings.NewReader("\r\n--b--\r\n"))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, u.UploadURL, form)
	if err != nil {
		return err.Error()
	}
	response, err := apptest.HTTPClient(http.Header{"Content-Type": {"multipart/form-data; boundary=b"}}).Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func accepted(reply string) bool { return strings.HasPrefix(reply, "20") }

func metric(t *testing.T, server *servetest.Server, name string) float64 {
	t.Helper()
	_, rest, _ := strings.Cut(apptest.Do(t, http.MethodGet, server.AdminURL+"/metrics", nil, "").Body, "\n"+name+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(line, 64)
	if err != nil {
		t.Fatalf("read the metric %s: %v", name, err)
	}
	return value
}

// session is a bare Streamable HTTP client, cheap enough to make 100,000 calls.
type session struct {
	t      *testing.T
	url    string
	header http.Header
	client *http.Client
}

// openSession reports false if the handshake is refused.
func openSession(t *testing.T, server *servetest.Server, tenants ...string) (*session, bool) {
	s := &session{t: t, url: server.URL, header: headerFor(server, tenants...)}
	s.client = apptest.HTTPClient(s.header)
	status, _ := s.post(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`)
	return s, status == http.StatusOK
}

func (s *session) post(body string) (status int, reply string) {
	return s.do(http.MethodPost, s.url, body)
}

func (s *session) do(method, url, body string) (status int, reply string) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	if id := response.Header.Get(wire.HeaderSession); id != "" {
		s.header.Set(wire.HeaderSession, id)
	}
	read, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(read)
}

// call uses the same id and progress token each time, so that they collide on a shared upstream.
func (s *session) call(tool, arguments string) (status int, reply string) {
	return s.post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `,"_meta":{"progressToken":1}}}`)
}
