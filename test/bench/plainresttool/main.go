// Command plainresttool is the baseline for an http tool: one REST call, written by hand on mcp-go,
// with no authentication, tenants, limits or metrics.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"log"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

var pooled = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

func main() {
	addr := flag.String("addr", "127.0.0.1:19002", "address to listen on")
	backend := flag.String("backend", "", "URL that echoes a JSON object")
	flag.Parse()

	tools := server.NewMCPServer("plainresttool", "1", server.WithToolCapabilities(false))
	tools.AddTool(mcp.NewTool("echo", mcp.WithString("text", mcp.Required())),
		func(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := post(ctx, *backend, r.GetString("text", ""))
			return mcp.NewToolResultText(text), err
		})
	log.Fatal(server.NewStreamableHTTPServer(tools).Start(*addr))
}

func post(ctx context.Context, url, text string) (string, error) {
	var message struct {
		Text string `json:"text"`
	}
	message.Text = text
	body, err := json.Marshal(message)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := pooled.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	message.Text = ""
	err = json.NewDecoder(response.Body).Decode(&message)
	return message.Text, err
}
