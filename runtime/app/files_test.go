package app_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/snapshot"
)

func fileServer(files snapshot.Files) *snapshot.Snapshot {
	files.TTL = time.Hour
	return apptest.Snapshot(snapshot.Program{Files: &files, Tools: []snapshot.Tool{
		{Name: "size", Description: "Size.", Timeout: time.Minute, FileInputs: []string{"document"}, Result: []byte(`"${files.document.size} bytes"`)},
		{Name: "hello", Description: "Hello.", Timeout: time.Minute, Result: []byte(`"hello"`)},
	}}, apptest.Tenant("main"))
}

func TestFilesAndLinksOutliveAReloadAndFollowItsSettings(t *testing.T) {
	before, after := fileServer(snapshot.Files{MaxSize: 2}), fileServer(snapshot.Files{MaxSize: 10})
	after.Keys = before.Keys
	server := apptest.Start(t, before)
	chat := server.Connect("main")
	var upload link.Upload
	if err := json.Unmarshal([]byte(chat.Call("create_upload", `{"fileName":"a.txt"}`)), &upload); err != nil {
		t.Fatal(err)
	}
	send := func(want int) {
		t.Helper()
		if got := apptest.Do(t, http.MethodPut, upload.URL, http.Header{}, "three"); got.Status != want {
			t.Fatalf("got %+v, want %d", got, want)
		}
	}
	send(http.StatusRequestEntityTooLarge)
	server.Load(after)
	send(http.StatusOK)
	server.Load(before)
	if got := chat.Call("size", `{"document":"`+upload.FileID+`"}`); got != "5 bytes" {
		t.Errorf("got %q", got)
	}
}

func TestBucketWithoutCredentialsStopsOnlyFiles(t *testing.T) {
	server := apptest.Start(t, fileServer(snapshot.Files{MaxSize: 10, S3: &snapshot.S3{Endpoint: "http://127.0.0.1", Bucket: "files"}}))
	chat := server.Connect("main")
	chat.Fail("create_upload", `{"fileName":"a.txt"}`, "spec.files")
	if got := chat.Call("hello", `{}`); got != "hello" || !strings.Contains(server.Logs(), "credentialsSecretName") {
		t.Errorf("got %q, and the log:\n%s", got, server.Logs())
	}
	if report := server.App.Report(); !strings.Contains(report.Files.Problem, "credentialsSecretName") {
		t.Errorf("got %+v", report)
	}
}

func TestTheReportFollowsTheBucket(t *testing.T) {
	t.Parallel()
	var refusing atomic.Bool
	answering := make(chan struct{})
	s3 := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if <-answering; refusing.Load() {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		} else {
			_, _ = io.WriteString(w, "<ListBucketResult/>")
		}
	}))
	t.Cleanup(s3.Close)
	settings := fileServer(snapshot.Files{MaxSize: 10, S3: &snapshot.S3{Endpoint: s3.URL, Region: "test", Bucket: "files"}})
	settings.Server.Storage = snapshot.StorageAccess{AccessKeyID: "id", SecretAccessKey: "secret"}
	server := apptest.Start(t, settings)
	await := func(want snapshot.FilesReport) {
		t.Helper()
		apptest.Eventually(t, fmt.Sprintf("the report is %+v", want), func() bool { return server.App.Report().Files == want })
	}
	await(snapshot.FilesReport{Pending: true})
	close(answering)
	await(snapshot.FilesReport{})

	var upload link.Upload
	if err := json.Unmarshal([]byte(server.Connect("main").Call("create_upload", `{"fileName":"a.txt"}`)), &upload); err != nil {
		t.Fatal(err)
	}
	refusing.Store(true)
	expect(t, apptest.Do(t, http.MethodPut, upload.URL, http.Header{}, "three"), http.StatusServiceUnavailable, "403 AccessDenied")
	await(snapshot.FilesReport{Problem: "S3 answered 403 AccessDenied"})
	refusing.Store(false)
	await(snapshot.FilesReport{})
}
