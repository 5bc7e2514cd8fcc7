package check_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// handWritten is a server written for EVA with no SDK. It is correct until a test changes a field.
type handWritten struct {
	instructions string
	catalogTool  string
	catalog      string
	// tools are listed after the catalog tool, on a page of their own.
	tools []string
	// admit is asked at every request, and allow at a business call.
	admit, allow func(primary, list string) bool
	// result has BASE where the link base goes.
	result     string
	ignoreBase bool
	// uploadStatus, if set, is the answer to any upload.
	uploadStatus int

	url           string
	businessCalls atomic.Int64
}

func listed(primary, list string) bool { return slices.Contains(strings.Split(list, ","), primary) }
func anyone(string, string) bool       { return true }

func tool(name, description, properties string) string {
	return fmt.Sprintf(`{"name": %q, "description": %q, "inputSchema": {"type": "object", "properties": {%s}}}`, name, description, properties)
}

func correctServer() *handWritten {
	return &handWritten{
		catalogTool: tool("list_eva_tenants", "", ""),
		catalog:     `{"tenants": [{"id": "main", "name": "Основной", "isDefault": true}, {"id": "demo", "name": "Демо", "isDefault": false}]}`,
		tools:       []string{tool("convert", "Converts a file. Call upload_url next.", `"pageToken": {"type": "string"}, "max_tokens": {"type": "integer"}`)},
		admit:       anyone, allow: listed,
		result: `{"downloadUrl": "BASE/files/1", "uploadUrl": "BASE/upload", "method": "POST", "encoding": "multipart", "fieldName": "file", "fileName": "а \"б\".txt"}`,
	}
}

func (s *handWritten) start(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /mcp", s.serveMCP)
	mux.HandleFunc("GET /files/1", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "report") })
	mux.HandleFunc("PUT /bucket", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	mux.HandleFunc("POST /upload", func(w http.ResponseWriter, r *http.Request) {
		if _, _, err := r.FormFile("file"); s.uploadStatus != 0 {
			w.WriteHeader(s.uploadStatus)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
}

func (s *handWritten) serveMCP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct{ Name, Cursor string }
	}
	primary, list := r.Header.Get("X-Eva-Tenant-Id"), r.Header.Get("X-Eva-Tenant-Ids")
	if json.NewDecoder(r.Body).Decode(&request) != nil || !s.admit(primary, list) {
		http.Error(w, "not allowed", http.StatusForbidden)
		return
	}
	var result string
	switch {
	case request.ID == nil:
		w.WriteHeader(http.StatusAccepted)
		return
	case request.Method == "initialize":
		result = fmt.Sprintf(`{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "by-hand", "version": "1"}, "instructions": %q}`, s.instructions)
	case request.Method == "tools/list" && request.Params.Cursor == "":
		result = `{"tools": [` + s.catalogTool + `], "nextCursor": "more"}`
	case request.Method == "tools/list":
		result = `{"tools": [` + strings.Join(s.tools, ",") + `]}`
	case request.Params.Name == "list_eva_tenants":
		result = textResult(s.catalog, false)
	case s.allow(primary, list):
		s.businessCalls.Add(1)
		result = textResult(strings.ReplaceAll(s.result, "BASE", s.base(r)), false)
	default:
		result = textResult("tenant is not allowed", true)
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %s, "result": %s}`, request.ID, result)
}

func (s *handWritten) base(r *http.Request) string {
	if base := r.Header.Get("X-Public-Base-Url"); base != "" && !s.ignoreBase {
		return base
	}
	return "http://" + r.Host
}

func textResult(text string, isError bool) string {
	return fmt.Sprintf(`{"content": [{"type": "text", "text": %q}], "isError": %t}`, text, isError)
}
