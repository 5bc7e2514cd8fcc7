//go:build interop

package interop

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/wire"
	"evamcp.dev/operator/test/servetest"
)

const existingServers = "../../examples/existing-servers/"

func readExistingServers(t *testing.T, names ...string) string {
	var documents []string
	for _, name := range names {
		document, err := os.ReadFile(existingServers + name)
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, string(document))
	}
	return strings.Join(documents, "---\n")
}

// chatWith connects as a client that agrees to whatever it is asked.
func chatWith(t *testing.T, server *servetest.Server, revision wire.Revision, tenants ...string) *apptest.Chat {
	header := apptest.Header(tenants...)
	header.Set("Authorization", "Bearer "+server.Token)
	return apptest.Dial(t, apptest.Streamable(server.URL, header), revision, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			content := map[string]any{}
			if strings.Contains(fmt.Sprint(r.Params.RequestedSchema), "name:") {
				content["name"] = "Анна"
			}
			return &mcp.ElicitResult{Action: "accept", Content: content}, nil
		},
	})
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		absent, negated := strings.CutPrefix(part, "not ")
		if strings.Contains(got, absent) == negated {
			t.Errorf("want %q in %s", part, got)
		}
	}
}

func memberOf(text, key string) string {
	match := regexp.MustCompile(`"` + key + `": ?"([^"]+)"`).FindStringSubmatch(text)
	if match == nil {
		return "no " + key + " in " + text
	}
	return match[1]
}

func fetchDownload(t *testing.T, result string) string {
	return apptest.Do(t, http.MethodGet, memberOf(result, "downloadUrl"), nil, "").Body
}

func TestFastMCPAndNpmServersRunUnchangedForTwoTenants(t *testing.T) {
	t.Parallel()
	manifest := strings.Replace(readExistingServers(t, "workplace.yaml", "tenants.yaml"), "crm.py", existingServers+"crm.py", 1)
	server := servetest.Start(t, manifest)
	check := chatWith(t, server, wire.Revision20251125)
	apptest.Eventually(t, "a source check sees every upstream", func() bool {
		names := check.ToolNames()
		return strings.Contains(names, "list_clients") && strings.Contains(names, "drafts_write_file") && strings.Contains(names, "demo_echo")
	})
	wantParts(t, check.ToolNames(), "create_upload", "not drafts_move_file", "not get-env")
	wantParts(t, check.Call("list_eva_tenants", "{}"), "Основной", "Филиал")
	main, branch := chatWith(t, server, wire.Revision20251125, "main", "branch"), chatWith(t, server, wire.Revision20250618, "branch")

	t.Run("FastMCP reads its tenants", func(t *testing.T) {
		wantParts(t, main.Call("list_clients", "{}"), `"tenant":"main"`, "Ромашка", "Север")
		wantParts(t, branch.Call("add_client", `{"name":"Новый"}`), "Добавлен")
		wantParts(t, branch.Call("list_clients", "{}"), `"tenant":"branch"`, "Новый", "not Ромашка")
		wantParts(t, main.Call("list_clients", "{}"), "not Новый")
	})
	t.Run("FastMCP takes and leaves local files", func(t *testing.T) {
		upload := main.Call("create_upload", `{"fileName":"клиенты.txt"}`)
		apptest.Do(t, http.MethodPost, memberOf(upload, "uploadUrl"), http.Header{"Content-Type": {"multipart/form-data; boundary=b"}},
			"--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"x\"\r\n\r\nЯ\r\nА\r\n--b--\r\n")
		arguments := fmt.Sprintf(`{"file_path":%q}`, memberOf(upload, "fileId"))
		wantParts(t, fetchDownload(t, main.Call("sort_clients", arguments)), "А\nЯ")
		branch.Fail("sort_clients", arguments, "file_path")
	})
	t.Run("server-filesystem has a directory for each chat", func(t *testing.T) {
		wantParts(t, fetchDownload(t, main.Call("drafts_write_file", `{"path":"план.txt","content":"черновик"}`)), "черновик")
		wantParts(t, main.Call("drafts_read_text_file", `{"path":"план.txt"}`), "черновик")
		branch.Fail("drafts_read_text_file", `{"path":"план.txt"}`, "ENOENT")
	})
	t.Run("server-everything serves tools, prompts and resources", func(t *testing.T) {
		for _, chat := range []*apptest.Chat{main, branch} {
			wantParts(t, chat.Call("demo_echo", `{"message":"привет"}`), "привет")
			if prompt, err := chat.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "simple-prompt"}); err != nil || len(prompt.Messages) == 0 {
				t.Errorf("the prompt: %v, %v", prompt, err)
			}
			if read, err := chat.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "demo://resource/dynamic/text/1"}); err != nil || len(read.Contents) == 0 {
				t.Errorf("the resource: %v, %v", read, err)
			}
		}
	})
}

func oneUpstream(t *testing.T, upstream string) string {
	return "apiVersion: evamcp.dev/v1alpha1\nkind: McpServer\nmetadata: {name: one}\nspec:\n  tenants: {default: main}\n  upstreams:\n    - " +
		upstream + "\n---\n" + readExistingServers(t, "tenants.yaml")
}

func TestServerEverythingAsksItsChatAndSeesOnlyItsTenant(t *testing.T) {
	t.Parallel()
	server := servetest.Start(t, oneUpstream(t, `{name: all, stdio: {command: [mcp-server-everything], env: [{name: T, value: "${tenant.values.crmToken}"}]}}`))
	chat := chatWith(t, server, wire.Revision20251125, "branch")
	wantParts(t, chat.Call("trigger-elicitation-request", "{}"), "Анна")
	wantParts(t, chat.Call("get-env", "{}"), `"EVA_TENANT_ID": "branch"`, "token-of-branch", "not token-of-main")
}

func TestS17_FastMCPOverHTTPServesBothErasAndItsLinks(t *testing.T) {
	t.Parallel()
	for transport, path := range map[string]string{"http": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			address := startScans(t, transport)
			server := servetest.Start(t, oneUpstream(t, fmt.Sprintf(`{name: scans, sharing: Tenant, remote: {url: "http://%s%s"}}`, address, path)))
			for tenant, revision := range map[string]wire.Revision{"main": wire.Revision20251125, "branch": wire.Revision20260728} {
				result := chatWith(t, server, revision, tenant).Call("export_register", "{}")
				wantParts(t, result, server.Origin, "not "+address)
				wantParts(t, fetchDownload(t, result), "Реестр организации "+tenant)
			}
		})
	}
}

func startScans(t *testing.T, transport string) (address string) {
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address = free.Addr().String()
	free.Close()
	python := exec.CommandContext(t.Context(), "python", "-B", "-c",
		fmt.Sprintf("import scans; scans.mcp.run(transport=%q, host='127.0.0.1', port=%d, show_banner=False)", transport, free.Addr().(*net.TCPAddr).Port))
	python.Dir = existingServers
	if err := python.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = python.Wait() }) // the end of the test's context kills it
	apptest.Eventually(t, "FastMCP listens", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	})
	return address
}
