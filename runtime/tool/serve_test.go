package tool_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
)

// restProgram compiles a spec that has tenants, and a backend erp at each tenant's url with its secretToken.
func restProgram(t testing.TB, spec string) snapshot.Program {
	t.Helper()
	server := new(v1alpha1.McpServer)
	const common = `
tenants: {default: main}
httpBackends:
  - name: erp
    baseUrl: ${tenant.values.url}
    headers: {X-Api-Key: "${tenant.values.secretToken}"}
`
	if err := yaml.UnmarshalStrict([]byte(common+spec), &server.Spec); err != nil {
		t.Fatal(err)
	}
	program, errs := compile.Program(server)
	if len(errs) > 0 {
		t.Fatal(errs.ToAggregate())
	}
	return *program
}

func restBackend(t testing.TB, handler http.HandlerFunc) string {
	backend := httptest.NewServer(handler)
	t.Cleanup(backend.Close)
	return backend.URL
}

func restTenant(id, backend string) snapshot.Tenant {
	return apptest.Tenant(id, "url", backend+"/"+id+"/", "secretToken", "key/"+id)
}

// serveREST serves a spec to the tenants main and demo, each under its own path of one backend.
func serveREST(t testing.TB, spec string, handler http.HandlerFunc) *apptest.Server {
	t.Helper()
	backend := restBackend(t, handler)
	return apptest.Start(t, apptest.Snapshot(restProgram(t, spec), restTenant("main", backend), restTenant("demo", backend)))
}

// outcome is a call, and its text or, after "error: ", a fragment of its error.
type outcome struct{ name, tool, args, want string }

func expectOutcomes(t *testing.T, chat *apptest.Chat, outcomes []outcome) {
	t.Helper()
	for _, o := range outcomes {
		t.Run(o.name, func(t *testing.T) {
			got, failed := chat.Try(o.tool, o.args)
			fragment, fails := strings.CutPrefix(o.want, "error: ")
			if failed != fails || (fails && !strings.Contains(got, fragment)) || (!fails && got != o.want) {
				t.Errorf("got %.600s (failed: %v)\nwant %.600s", got, failed, o.want)
			}
		})
	}
}

func decoded[Result any](t testing.TB, text string) (result Result) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &result); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return result
}
