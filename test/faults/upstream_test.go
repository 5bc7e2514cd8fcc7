//go:build interop

package faults

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"testing"
)

// TestMain doubles as the stdio upstream.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "upstream" {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			for _, message := range answer(lines.Bytes(), os.Getenv("EVA_TENANT_ID"), os.Getenv("KEY")) {
				fmt.Println(message)
			}
		}
		return
	}
	os.Exit(m.Run())
}

func ownProgram(t *testing.T) string {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func serveUpstream(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	body, _ := io.ReadAll(r.Body)
	messages := answer(body, r.Header.Get("X-Eva-Tenant-Id"), r.Header.Get("X-Key"))
	if messages == nil {
		w.WriteHeader(http.StatusAccepted)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, message := range messages {
		_, _ = fmt.Fprintf(w, "data: %s\n\n", message)
	}
}

// answer is an MCP server with the tool who, whose notifications and result all say what the server was told.
func answer(line []byte, tenant, key string) []string {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Arguments struct{ Nonce string }
			Meta      struct{ ProgressToken json.RawMessage } `json:"_meta"`
		}
	}
	if json.Unmarshal(line, &request) != nil || request.ID == nil {
		return nil
	}
	respond := func(member string) string { return `{"jsonrpc":"2.0","id":` + string(request.ID) + `,` + member + `}` }
	told := fmt.Sprintf(`"%s %s %s"`, tenant, key, request.Params.Arguments.Nonce)
	switch request.Method {
	case "initialize":
		return []string{respond(`"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"logging":{}},"serverInfo":{"name":"who","version":"1"}}`)}
	case "tools/list":
		return []string{respond(`"result":{"tools":[{"name":"who","description":"Кто я.","inputSchema":{"type":"object","properties":{"nonce":{"type":"string"}}}}]}`)}
	case "tools/call":
		messages := []string{`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"error","data":` + told + `}}`}
		if token := request.Params.Meta.ProgressToken; token != nil {
			messages = append(messages, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":`+string(token)+`,"progress":1,"message":`+told+`}}`)
		}
		return append(messages, respond(`"result":{"content":[{"type":"text","text":`+told+`}]}`))
	}
	return []string{respond(`"error":{"code":-32601,"message":"no such method"}`)}
}
