package app_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

func metrics(t *testing.T, server *apptest.Server) string {
	t.Helper()
	return apptest.Do(t, http.MethodGet, server.AdminOrigin+"/metrics", nil, "").Body
}

func TestEachCallAndRefusalIsAuditedAndCountedWithoutItsContents(t *testing.T) {
	server, d := start(t)
	s := deskSnapshot(d)
	s.Tenants[0].Limits.ConcurrentCalls = 1
	server.Load(s)
	chat := server.Connect("demo")
	link := createUpload(t, chat).UploadURL
	chat.Fail("whoami", `{"тайна":1}`)
	chat.Fail("тайна", "")
	waiting := background(func() string { text, _ := chat.Try("wait", ""); return text })
	next(t, d.arrived)
	chat.Fail("whoami", "", "limits.concurrentCalls", "try again")
	server.Connect("main").Call("whoami", "")
	close(d.release)
	next(t, waiting)
	apptest.Do(t, http.MethodPost, server.URL, http.Header{"Authorization": {"Bearer тайна"}}, whoami)
	apptest.Do(t, http.MethodPost, server.URL, header(primary, "тайна"), whoami)

	counted := metrics(t, server)
	for _, want := range []string{
		`evamcp_calls_total{outcome="ok",tenant="main",tool="whoami"} 1`, `evamcp_calls_total{outcome="error",tenant="demo",tool="whoami"} 1`,
		`evamcp_refusals_total{reason="token"} 1`, `evamcp_call_duration_seconds_count{tool="wait"} 1`, "evamcp_tenants 3",
	} {
		if !strings.Contains(counted, want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	server.Stop()
	var got []string
	for line := range strings.Lines(server.Logs()) {
		var entry struct{ Msg, Event, Outcome, Tenant, Name, Reason string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if entry.Msg == "audit" {
			got = append(got, strings.Join([]string{entry.Event, entry.Outcome, entry.Tenant, entry.Name, entry.Reason}, "/"))
		}
	}
	want := []string{
		"call/ok/demo/create_upload/", "call/error/demo/whoami/", "call/refused/demo//unknownTool", "call/refused/demo/whoami/concurrentCalls",
		"call/ok/main/whoami/", "call/ok/demo/wait/", "refusal/refused///token", "refusal/refused///tenant",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	for _, secret := range []string{"тайна", apptest.Token, filepath.Base(link), chat.ID()} {
		if strings.Contains(server.Logs()+counted, secret) {
			t.Errorf("the log or the metrics hold %q", secret)
		}
	}
}

const (
	traceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	traceparent = "00-" + traceID + "-00f067aa0ba902b7-01"
)

func TestCallersTraceReachesTheBackendWithoutAnExporter(t *testing.T) {
	server, d := start(t)
	close(d.release)
	apptest.Do(t, http.MethodPost, server.URL, header(primary, "main"),
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wait","_meta":{"traceparent":"`+traceparent+`"}}}`)
	if got := next(t, d.arrived); got != traceparent {
		t.Errorf("the backend got %q", got)
	}
}

func TestSpanIsExportedAndIsTheBackendsParent(t *testing.T) {
	exported := make(chan string, 10)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		exported <- string(body)
	}))
	t.Cleanup(collector.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	d := newDesk(t)
	close(d.release)
	server := apptest.Start(t, deskSnapshot(d))
	apptest.Do(t, http.MethodPost, server.URL, header(primary, "main", "Traceparent", traceparent), toolCall(1, "wait", "{}"))
	if got := next(t, d.arrived); got == traceparent || !strings.Contains(got, traceID) {
		t.Errorf("the backend got %q", got)
	}
	server.Stop()
	if spans := next(t, exported); !strings.Contains(spans, "tools/call wait") || !strings.Contains(server.Logs(), `"trace":"`+traceID) {
		t.Errorf("the collector got %q", spans)
	}
}

func TestDamagedSnapshotLeavesTheLastInServiceAndRevocationStillApplies(t *testing.T) {
	server, d := start(t)
	path := filepath.Join(t.TempDir(), "snapshot")
	replace := func(s *snapshot.Snapshot, cut int) string {
		packed, err := s.Encode()
		if err == nil {
			err = os.WriteFile(path+".new", packed[:len(packed)-cut], 0o600)
		}
		if err == nil {
			err = os.Rename(path+".new", path)
		}
		if err != nil {
			t.Fatal(err)
		}
		return snapshot.Hash(packed)
	}
	reports := func(hash, problem string) {
		t.Helper()
		apptest.Eventually(t, "the pod reports "+hash+" and "+problem, func() bool {
			var report snapshot.Report
			err := json.Unmarshal([]byte(apptest.Do(t, http.MethodGet, server.AdminOrigin+"/status", nil, "").Body), &report)
			return err == nil && report.Hash == hash && strings.Contains(report.Problem, problem) && (report.Problem == "") == (problem == "")
		})
	}
	s := deskSnapshot(d)
	s.Server.Origin = server.Origin
	good := replace(s, 0)
	server.App.Follow(path)
	reports(good, "")
	replace(s, 9)
	reports(good, "damaged")
	server.Connect("demo").Call("whoami", "")

	broken := without(deskSnapshot(d), "demo")
	broken.Program.Tools[0].Result = json.RawMessage(`"${nothing}"`)
	reports(replace(broken, 0), "nothing")
	server.Connect("main").Call("whoami", "")
	expect(t, apptest.Do(t, http.MethodPost, server.URL, header(wire.HeaderTenant, "demo"), whoami), http.StatusForbidden, "not available")
	reports(replace(s, 0), "")
}
