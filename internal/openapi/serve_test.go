package openapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/runtime/app/apptest"
)

func TestImportedToolsSendWhatTheDocumentDescribes(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s|%s|%s|%s", r.Method, r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("X-Tenant-ID"), sent)
	}))
	defer api.Close()
	var server v1alpha1.McpServer
	if err := json.Unmarshal(load(t, sample(t)).Resources[0], &server); err != nil {
		t.Fatal(err)
	}
	program, problems := compile.Program(&server)
	if problems != nil {
		t.Fatal(problems)
	}
	chat := apptest.Start(t, apptest.Snapshot(*program, apptest.Tenant("main", "apiUrl", api.URL+"/v1", "apiToken", "t0ken", "tenantId", "77"))).Connect("main")
	for _, test := range []struct{ tool, arguments, want string }{
		{"list_orders", `{}`, "GET /v1/orders|Bearer t0ken|77|"},
		{"list_orders", `{"status":["new","paid"],"ids":[1,9007199254740993],"top":5,"period_from":"2026-01-01"}`,
			"GET /v1/orders?$top=5&ids=1%2C9007199254740993&period%5Bfrom%5D=2026-01-01&status=new&status=paid|Bearer t0ken|77|"},
		{"sozdat_zakaz", `{"customer":1,"code":null,"parts":[{"customer":2}]}`, `POST /v1/orders|Bearer t0ken|77|{"customer":1,"code":null,"parts":[{"customer":2}]}`},
	} {
		if got := chat.Call(test.tool, test.arguments); got != test.want {
			t.Errorf("%s %s sent\n%s, want\n%s", test.tool, test.arguments, got, test.want)
		}
	}
}
