//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"evamcp.dev/operator/test/servetest"
)

// largeManifest has a server with some tools, and tenants that each have a value of their own and one from a Secret.
func largeManifest(tools, tenants int) string {
	var text strings.Builder
	text.WriteString(`apiVersion: v1
kind: Secret
metadata: {name: erp}
stringData: {token: secret}
---
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata: {name: erp}
spec:
  tenants: {default: org-0}
  httpBackends:
    - name: erp
      baseUrl: ${tenant.values.url}
      headers:
        Authorization: Bearer ${tenant.values.token}
  tools:
    - {name: whoami, description: Организация., result: "${tenant.id}"}
`)
	for i := range tools - 1 {
		fmt.Fprintf(&text, `    - name: report_%d
      description: Отчёт за период.
      inputSchema: {type: object, properties: {period: {type: string}}, required: [period]}
      http: {backend: erp, path: "/reports/%[1]d/${args.period}"}
`, i)
	}
	for i := range tenants {
		fmt.Fprintf(&text, `---
apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: org-%d
  labels: {system: erp}
spec:
  displayName: Организация %[1]d
  values:
    - {name: url, value: "https://erp.example.com/%[1]d/api"}
    - name: token
      valueFrom:
        secretKeyRef: {name: erp, key: token}
`, i)
	}
	return text.String()
}

func manifestFile(b *testing.B, tools, tenants int) string {
	return yamlFile(b, largeManifest(tools, tenants))
}

func yamlFile(b *testing.B, text string) string {
	path := filepath.Join(b.TempDir(), "input.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

// commandSeconds times one whole run of evamcp.
func commandSeconds(b *testing.B, args ...string) func() float64 {
	evamcp := program(b, "cmd/evamcp")
	return func() float64 {
		began := time.Now()
		if output, err := exec.CommandContext(b.Context(), evamcp, args...).CombinedOutput(); err != nil {
			b.Fatalf("evamcp %s: %v\n%.2000s", args[0], err, output)
		}
		return time.Since(began).Seconds()
	}
}

func BenchmarkValidate(b *testing.B) {
	seconds := alternate(3,
		commandSeconds(b, "validate", "-f", manifestFile(b, 2, 1000)), commandSeconds(b, "validate", "-f", manifestFile(b, 2, 10_000)),
		commandSeconds(b, "render", "-f", manifestFile(b, 50, 2)), commandSeconds(b, "render", "-f", manifestFile(b, 500, 2)))
	growth := seconds[1] / seconds[0]
	record(row{Path: "`evamcp validate`, 10,000 tenants", Measured: fmt.Sprintf("%.2f s", seconds[1]), Target: "2 s", Met: seconds[1] < 2})
	record(row{Path: "`evamcp validate`, ten times the tenants", Baseline: "1,000 tenants", Measured: fmt.Sprintf("%.1f× the time", growth), Target: "10×", Met: growth <= 10})
	record(row{Path: "`evamcp render`, 50 and 500 tools", Measured: fmt.Sprintf("%.2f s and %.2f s", seconds[2], seconds[3])})
}

func BenchmarkImport(b *testing.B) {
	importing := func(operations int) func() float64 {
		var text strings.Builder
		text.WriteString(`openapi: 3.0.3
info: {title: ERP, version: "1"}
servers: [{url: "https://erp.example.com"}]
components: {schemas: {Order: {type: object, properties: {note: {type: string}, parent: {$ref: "#/components/schemas/Order"}}}}}
paths:`)
		for i := range operations {
			fmt.Fprintf(&text, `
  /orders-%d/{id}:
    put:
      summary: Изменить заказ.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
      responses: {"200": {description: OK}}`, i)
		}
		return commandSeconds(b, "import", "openapi", yamlFile(b, text.String()))
	}
	seconds := alternate(3, importing(50), importing(500))
	record(row{Path: "`evamcp import openapi`, 50 and 500 operations", Measured: fmt.Sprintf("%.2f s and %.2f s", seconds[0], seconds[1])})
}

func BenchmarkServeStart(b *testing.B) {
	evamcp := program(b, "cmd/evamcp")
	quickstart, err := os.ReadFile("../../examples/quickstart.yaml")
	if err != nil {
		b.Fatal(err)
	}
	untilAnswer := func(manifest string) func() float64 {
		return func() float64 {
			began := time.Now()
			server := servetest.StartProgram(b, evamcp, manifest)
			defer server.Stop()
			shakeHands(b, server)
			return time.Since(began).Seconds()
		}
	}
	small, large := alternate(9, untilAnswer(string(quickstart)))[0], alternate(3, untilAnswer(largeManifest(500, 10_000)))[0]
	record(row{Path: "`evamcp serve`, from start to first answer, quickstart", Measured: fmt.Sprintf("%.0f ms", 1000*small), Target: "300 ms", Met: small < 0.3})
	record(row{Path: "`evamcp serve`, from start to first answer, 10,000 tenants and 500 tools", Measured: fmt.Sprintf("%.2f s", large)})
}

func shakeHands(b *testing.B, server *servetest.Server) {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, server.URL, strings.NewReader(
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`))
	if err != nil {
		b.Fatal(err)
	}
	request.Header = http.Header{"Authorization": {"Bearer " + server.Token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		b.Fatalf("the handshake failed: %v, %v", response, err)
	}
	_ = response.Body.Close()
}

func BenchmarkClientCommands(b *testing.B) {
	for _, size := range [][2]int{{50, 1000}, {500, 10_000}} {
		server := servetest.StartProgram(b, program(b, "cmd/evamcp"), largeManifest(size[0], size[1]))
		seconds := alternate(5,
			commandSeconds(b, "call", server.URL, "whoami", "--tenant", "org-1", "--token", server.Token),
			commandSeconds(b, "check", server.URL, "--token", server.Token))
		server.Stop()
		record(row{
			Path:     fmt.Sprintf("`evamcp call` and `check`, %d tools and %d tenants", size[0], size[1]),
			Measured: fmt.Sprintf("%.0f ms and %.0f ms", 1000*seconds[0], 1000*seconds[1]),
		})
	}
}
