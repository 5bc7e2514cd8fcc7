package eva

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAServerWithNoHandshakeIsReached(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "new", Version: "1"}, nil)
	schema := map[string]any{"type": "object", "properties": map[string]any{"region": map[string]any{"type": "string", "x-mcp-header": "Region"}}}
	server.AddTool(&mcp.Tool{Name: "where", InputSchema: schema}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		header := request.Extra.Header
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: header.Get("X-Eva-Tenant-Id") + " " + header.Get("Mcp-Param-Region")}}}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "" {
			http.Error(w, "Mcp-Method is missing", http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer listening.Close()

	session, err := Target{Transport: StreamableHTTP, URL: listening.URL, HTTP: listening.Client()}.Connect(t.Context(), As("main"))
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if tools, err := session.Tools(t.Context()); err != nil || len(tools) != 1 {
		t.Fatalf("listed %v, %v", tools, err)
	}
	result, err := session.Call(t.Context(), "where", Arguments{"region": []byte(`"north"`)})
	if err != nil || result.Text() != "main north" || session.Server.ProtocolVersion != "2026-07-28" {
		t.Errorf("got %q, %v, in revision %s", result.Text(), err, session.Server.ProtocolVersion)
	}
}
