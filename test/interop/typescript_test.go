//go:build interop

package interop

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"evamcp.dev/operator/test/servetest"
)

func TestC1_TypeScriptSDKWorksOverEveryTransport(t *testing.T) {
	t.Parallel()
	quickstart, err := os.ReadFile("../../examples/quickstart.yaml")
	if err != nil {
		t.Fatal(err)
	}
	server := servetest.Start(t, string(quickstart))
	targets := map[string][]string{
		"streamable": {server.URL, server.Token},
		"sse":        {server.Origin + "/sse", server.Token},
		"stdio":      {servetest.Binary(t), "serve", "--stdio", "-f", server.File, "--data-dir", t.TempDir()},
	}
	const seen = `"tools":["list_eva_tenants","get_report"],` +
		`"catalog":{"tenants":[{"id":"main","name":"Основной","isDefault":true},{"id":"demo","name":"Демо","isDefault":false}]},` +
		`"report":{"period":"январь \"2027\"","tenant":"demo"},"refused":true,"errors":[]}`
	for client, start := range map[string]string{
		"v1 streamable": `{`, "v1 sse": `{`, "v1 stdio": `{`,
		"v2 streamable": `{"revision":"2026-07-28",`, "v2 sse": `{"revision":"2025-11-25",`, "v2 stdio": `{"revision":"2026-07-28",`,
	} {
		t.Run(client, func(t *testing.T) {
			sdk, kind, _ := strings.Cut(client, " ")
			node := exec.CommandContext(t.Context(), "node", append([]string{"typescript-client.js", sdk, kind}, targets[kind]...)...)
			node.Stderr = t.Output()
			if output, err := node.Output(); err != nil || strings.TrimSpace(string(output)) != start+seen {
				t.Errorf("got  %s (%v)\nwant %s", output, err, start+seen)
			}
		})
	}
}
