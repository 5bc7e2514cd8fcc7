//go:build e2e

package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"evamcp.dev/operator/test/e2e/harness"
)

type catalogEntry struct {
	ID, Name  string
	IsDefault bool
}

func catalogOf(server *harness.Server) []catalogEntry {
	return harness.Call[struct{ Tenants []catalogEntry }](server.Connect(harness.Chat{}), "list_eva_tenants", nil).Tenants
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s differs (-want +got):\n%s", what, diff)
	}
}

func checkQuickstart(t *testing.T, server *harness.Server, chat harness.Chat) {
	t.Helper()
	got := harness.Call[map[string]string](server.Connect(chat), "get_report", harness.Args{"period": "январь"})
	wantEqual(t, "the report", got, map[string]string{"tenant": chat.Tenant, "period": "январь"})
}

func TestQuickstart(t *testing.T) {
	t.Parallel()
	n := harness.NewNamespace(t)
	server := deployQuickstart(t, n)

	wantEqual(t, "the catalog", catalogOf(server), []catalogEntry{{"main", "Основной", true}, {"demo", "Демо", false}})
	for _, chat := range []harness.Chat{asMain, {Tenant: "demo", Revision: "2026-07-28"}, {Tenant: "demo", SSE: true, Revision: "2024-11-05"}} {
		checkQuickstart(t, server, chat)
	}
	harness.Must(t, server.Answers(harness.Chat{Tenant: "main", Token: "wrong"}, http.StatusUnauthorized)())
	wantText(t, "kubectl get", n.Kubectl("get", "mcpservers,mcptenants"), "True", "http://"+n.Host+"/mcp", "Основной")

	account := "system:serviceaccount:" + n.Name + ":" + server.Pods()[0].Spec.ServiceAccountName
	mayRead, _ := n.TryKubectl("auth", "can-i", "get", "secrets", "--as", account)
	wantEqual(t, "whether pods may read Secrets", mayRead, "no")
}

type attachment struct{ Name, SHA256 string }

// attach passes an uploaded file to the backend, which tells what it got.
func attach(session *harness.Session, upload harness.Upload) (attachment, error) {
	return harness.TryCall[attachment](session, "attach_document", harness.Args{"order": 7, "document": upload.FileID})
}

func wantAttached(t *testing.T, session *harness.Session, upload harness.Upload, content []byte) {
	t.Helper()
	got, err := attach(session, upload)
	harness.Must(t, err)
	wantEqual(t, "the attachment", got, attachment{uploadName, fmt.Sprintf("%x", sha256.Sum256(content))})
}

const uploadName = "Договор №1.pdf"

func createUpload(session *harness.Session) harness.Upload {
	return harness.Call[harness.Upload](session, "create_upload", harness.Args{"fileName": uploadName})
}

// exportReport stores a file that holds the tenant's id so many times.
func exportReport(session *harness.Session, times int) harness.Download {
	return harness.Call[harness.Download](session, "export_report", harness.Args{"period": fmt.Sprint(times)})
}

func TestRestAPIExample(t *testing.T) {
	t.Parallel()
	n, server := deployERP(t)
	main, branch := server.Connect(asMain), server.Connect(asBranch)

	t.Run("the catalog lists the tenants", func(t *testing.T) {
		wantEqual(t, "the catalog", catalogOf(server), []catalogEntry{{"main", "Основной", true}, {"branch", "Филиал", false}})
	})
	t.Run("each tenant reaches its own backend with its own credential", func(t *testing.T) {
		harness.Must(t, getReport(main, "main", "I квартал"))
		harness.Must(t, getReport(branch, "branch", "2026/01?"))
	})
	t.Run("a tenant outside the list is refused", func(t *testing.T) {
		harness.Must(t, server.Answers(harness.Chat{Tenant: "branch", Allowed: "main"}, http.StatusForbidden)())
	})
	t.Run("acrossTenants covers the allowed list", func(t *testing.T) {
		type row struct{ Tenant, Result string }
		both := server.Connect(harness.Chat{Tenant: "branch", Allowed: "main,branch"})
		got := harness.Call[struct{ Results []row }](both, "compare_revenue", harness.Args{"period": "2026"})
		wantEqual(t, "the rows", got.Results, []row{{"branch", "выручка branch"}, {"main", "выручка main"}})
	})

	const otherOrigin = "https://eva-files.example.com"
	for origin, session := range map[string]*harness.Session{
		"https://" + n.Host: main,
		otherOrigin:         server.Connect(harness.Chat{Tenant: "main", Header: http.Header{"X-Public-Base-Url": {otherOrigin}}}),
	} {
		t.Run("files travel by links that start with "+strings.TrimPrefix(origin, "https://"), func(t *testing.T) {
			upload, download := createUpload(session), exportReport(session, 1000)
			if !strings.HasPrefix(upload.URL, origin+"/erp/api/v1/uploads/") || !strings.HasPrefix(download.URL, origin+"/erp/api/v1/downloads/") {
				t.Fatalf("the links are %s and %s", upload.URL, download.URL)
			}
			// The other origin stands for a proxy of EVA's own, which passes the path on.
			throughIngress := strings.NewReplacer(origin, "https://"+n.Host).Replace
			upload.URL = throughIngress(upload.URL)

			content := bytes.Repeat([]byte("скан\x00"), 400_000)
			harness.Must(t, upload.Send(t.Context(), bytes.NewReader(content)))
			wantAttached(t, session, upload, content)
			if got, err := attach(branch, upload); err == nil {
				t.Errorf("another tenant attached the file: %+v", got)
			}
			fetched, err := harness.Fetch(t.Context(), throughIngress(download.URL))
			harness.Must(t, err)
			wantEqual(t, "the download", string(fetched), strings.Repeat("main", 1000))
		})
	}
}
