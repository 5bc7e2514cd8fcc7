package link

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

const testMaxSize = 32 << 20

// harness is a service behind a real server, under a path prefix.
type harness struct {
	*testing.T
	*Service
	base     string
	files    snapshot.Files
	snapshot snapshot.Snapshot
	main     *tenant.Tenant
	audit    lockedBuffer
	uploads  chan string // the tags that OnUpload heard
}

type lockedBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.text.String()
}

func start(t *testing.T, s3 *snapshot.S3, access snapshot.StorageAccess, adjust ...func(*Service)) *harness {
	h := &harness{T: t, files: snapshot.Files{MaxSize: testMaxSize, TTL: time.Hour, S3: s3}, uploads: make(chan string, 16)}
	h.snapshot.Server = snapshot.Server{Name: "docs", DefaultTenant: "main", Storage: access}
	h.snapshot.Tenants = []snapshot.Tenant{{ID: "main", UID: "uid-main"}}
	ring, err := seal.NewRing(seal.Keys{{Secret: make([]byte, 32)}})
	h.must(err)
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	h.Service = &Service{
		Store: filestore.New(t.TempDir(), log), Tenants: new(tenant.Registry), Ring: ring, Recorder: observe.NewRecorder(&h.audit), Log: log,
		OnUpload: func(_ context.Context, _ *tenant.Tenant, tag string, _ filestore.File) { h.uploads <- tag },
	}
	for _, change := range adjust {
		change(h.Service)
	}
	h.reload()
	var running sync.WaitGroup
	running.Go(func() { h.Service.Run(t.Context()) })
	server := httptest.NewServer(h.Service)
	t.Cleanup(func() { server.Close(); running.Wait() })
	h.base = server.URL + "/erp"
	return h
}

func inDirectory(t *testing.T, adjust ...func(*Service)) *harness {
	return start(t, nil, snapshot.StorageAccess{}, adjust...)
}

func (h *harness) reload() {
	h.main = cmp.Or(h.Tenants.Update(&h.snapshot).ByID("main"), h.main)
	h.must(h.Store.Configure(&h.files, &h.snapshot.Server))
}

func (h *harness) revoke() {
	h.snapshot.Tenants = nil
	h.reload()
}

func (h *harness) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *harness) reserve(name string) Upload {
	h.Helper()
	upload, err := h.Reserve(h.Context(), h.main, h.base, Reservation{Name: name, Tag: "job-1"})
	h.must(err)
	return upload
}

func (h *harness) save(name string, contents []byte) Download {
	h.Helper()
	download, err := h.Save(h.Context(), h.main, h.base, filestore.Draft{Name: name}, bytes.NewReader(contents))
	h.must(err)
	return download
}

func (h *harness) find(upload Upload) (filestore.File, error) {
	return h.Store.Find(h.Context(), tenant.Alone(h.main), upload.FileID)
}

// wantFile downloads what an upload stored.
func (h *harness) wantFile(upload Upload, contents []byte) {
	h.Helper()
	file, err := h.find(upload)
	h.must(err)
	download, err := h.Offer(h.Context(), h.base, file)
	h.must(err)
	if got := h.do(http.MethodGet, download.URL, nil); got.body != string(contents) {
		h.Fatalf("downloaded %d bytes with status %d, want the %d that were sent", len(got.body), got.status, len(contents))
	}
}

type reply struct {
	status int
	header http.Header
	body   string
	err    error
}

// do takes headers as names and values in turn.
func (h *harness) do(method, link string, body []byte, headers ...string) reply {
	request, err := http.NewRequestWithContext(h.Context(), method, link, bytes.NewReader(body))
	if err != nil {
		return reply{err: err}
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(data), err}
}

const testFormType = formType + "; boundary=edge"

// form takes field names and contents in turn.
func form(fields ...string) []byte {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	_ = writer.SetBoundary("edge")
	for i := 0; i < len(fields); i += 2 {
		part, _ := writer.CreateFormFile(fields[i], "../ignored.bin")
		_, _ = io.WriteString(part, fields[i+1])
	}
	_ = writer.Close()
	return body.Bytes()
}

// send does what EVA does with the fields of an upload.
func (h *harness) send(upload Upload, contents []byte) reply {
	if upload.Encoding == "raw" {
		return h.do(upload.Method, upload.URL, contents)
	}
	return h.do(upload.Method, upload.URL, form(upload.FieldName, string(contents)), "Content-Type", testFormType)
}

// begin sends a request's head and the start of its body, and leaves the connection to the test.
func (h *harness) begin(method, link string, length int, body []byte) net.Conn {
	address, err := url.Parse(link)
	h.must(err)
	connection, err := new(net.Dialer).DialContext(h.Context(), "tcp", address.Host)
	h.must(err)
	h.Cleanup(func() { _ = connection.Close() })
	h.must(connection.SetDeadline(time.Now().Add(time.Minute)))
	_, err = fmt.Fprintf(connection, "%s %s HTTP/1.1\r\nHost: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
		method, address.RequestURI(), address.Host, testFormType, length, body)
	h.must(err)
	return connection
}

// finish reads the reply on a connection. Meanwhile runs once its head has come.
func finish(connection net.Conn, meanwhile func()) reply {
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	meanwhile()
	data, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(data), err}
}

func (h *harness) want(got reply, status int, words string) {
	h.Helper()
	if got.err != nil || got.status != status || !strings.Contains(got.body, words) {
		h.Fatalf("got %d %.300q, %v; want %d with %q", got.status, got.body, got.err, status, words)
	}
}

func (h *harness) eventually(what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("timed out waiting until %s; the audit log has:\n%s", what, &h.audit)
		}
	}
}

func (h *harness) wantAudit(words string) {
	h.Helper()
	h.eventually("the audit log has "+words, func() bool { return strings.Contains(h.audit.String(), words) })
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}
