package upstream_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

// roleVariable makes the test binary a server: "sdk" on the official SDK, or one of the roles of serveRaw.
const roleVariable = "UPSTREAM_TEST_ROLE"

func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		goleak.VerifyTestMain(m)
	case "sdk":
		log.Print("started")
		_ = newSDKServer().Run(context.Background(), &mcp.StdioTransport{}) // it ends with its input
	default:
		serveRaw(role)
	}
}

type change = func(*snapshot.Upstream)

func shared(u *snapshot.Upstream) { u.SharedByTenant = true }

func build(u snapshot.Upstream, changes []change) snapshot.Upstream {
	u.Name, u.Timeout, u.IdleTimeout, u.MaxProcesses = "crm", time.Minute, time.Hour, 64
	for _, change := range changes {
		change(&u)
	}
	return u
}

func process(role string, changes ...change) snapshot.Upstream {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return build(snapshot.Upstream{Stdio: &snapshot.Stdio{Command: []string{self}, Env: []snapshot.EnvVar{
		{Name: roleVariable, Value: role}, {Name: "GORACE", Value: "atexit_sleep_ms=0"}, {Name: "TOKEN", Value: "${tenant.values.secretToken}"},
	}}}, changes)
}

func remote(url string, changes ...change) snapshot.Upstream {
	return build(snapshot.Upstream{Remote: &snapshot.Endpoint{
		URL: url + "/mcp", Headers: map[string]string{"Authorization": "Bearer ${tenant.values.secretToken}"},
	}}, changes)
}

func tenants() []snapshot.Tenant {
	return []snapshot.Tenant{apptest.Tenant("main", "secretToken", "main-s3cret"), apptest.Tenant("demo", "secretToken", "demo-s3cret")}
}

func snapshotOf(upstreams ...snapshot.Upstream) *snapshot.Snapshot {
	return apptest.Snapshot(snapshot.Program{Upstreams: upstreams}, tenants()...)
}

func serve(t *testing.T, upstreams ...snapshot.Upstream) *apptest.Server {
	return apptest.Start(t, snapshotOf(upstreams...))
}

func listen(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server
}

// kinds makes an upstream of each transport out of the server on the official SDK.
var kinds = map[string]func(*testing.T, ...change) snapshot.Upstream{
	"stdio": func(_ *testing.T, changes ...change) snapshot.Upstream { return process("sdk", changes...) },
	"streamable": func(t *testing.T, changes ...change) snapshot.Upstream {
		return remote(listen(t, mcp.NewStreamableHTTPHandler(oneServer(), nil)).URL, changes...)
	},
	"sse": func(t *testing.T, changes ...change) snapshot.Upstream {
		return remote(listen(t, mcp.NewSSEHandler(oneServer(), nil)).URL, changes...)
	},
}

func oneServer() func(*http.Request) *mcp.Server {
	server := newSDKServer()
	return func(*http.Request) *mcp.Server { return server }
}

// statelessOnly speaks 2026-07-28 and nothing older.
func statelessOnly(t *testing.T, changes ...change) snapshot.Upstream {
	handler := mcp.NewStreamableHTTPHandler(oneServer(), &mcp.StreamableHTTPOptions{Stateless: true})
	return remote(listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(wire.HeaderRevision) != string(wire.Revision20260728) {
			http.Error(w, "2026-07-28 only", http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(w, r)
	})).URL, changes...)
}

func forEachKind(t *testing.T, test func(t *testing.T, upstream func(...change) snapshot.Upstream)) {
	t.Parallel()
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(changes ...change) snapshot.Upstream { return kind(t, changes...) })
		})
	}
}

func dial(t *testing.T, server *apptest.Server, revision wire.Revision, options *mcp.ClientOptions, tenants ...string) *apptest.Chat {
	return apptest.Dial(t, apptest.Streamable(server.URL, apptest.Header(tenants...)), revision, options)
}

// identity is what the tool whoami tells.
type identity struct {
	PID                                  int
	Session, Tenant, Tenants, Token, Dir string
}

func whoami(t *testing.T, chat *apptest.Chat) (who identity) {
	t.Helper()
	if err := json.Unmarshal([]byte(chat.Call("whoami", "{}")), &who); err != nil {
		t.Fatal(err)
	}
	return who
}

func alive(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}

func awaitEnd(t *testing.T, who identity) {
	t.Helper()
	apptest.Eventually(t, fmt.Sprintf("process %d and its directory are gone", who.PID), func() bool {
		_, err := os.Stat(who.Dir)
		return !alive(who.PID) && err != nil
	})
}

func processes(t *testing.T, server *apptest.Server) int {
	_, rest, _ := strings.Cut(apptest.Do(t, http.MethodGet, server.AdminOrigin+"/metrics", nil, "").Body, "\nevamcp_upstream_processes ")
	line, _, _ := strings.Cut(rest, "\n")
	count, err := strconv.Atoi(line)
	if err != nil {
		t.Fatal(err)
	}
	return count
}

func awaitReport(t *testing.T, server *apptest.Server, index int, state snapshot.UpstreamState) (report snapshot.UpstreamReport) {
	t.Helper()
	apptest.Eventually(t, "the upstream is "+string(state), func() bool {
		report = server.App.Report().Upstreams[index]
		return report.State == state
	})
	return report
}

func wantIn(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is missing from %.2000s", fragment, text)
		}
	}
}

func wantNotIn(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if strings.Contains(text, fragment) {
			t.Errorf("%q must not be in %.2000s", fragment, text)
		}
	}
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

// rawChat is a session that shows the bytes of each response.
type rawChat struct {
	t      *testing.T
	url    string
	header http.Header
}

func openRaw(t *testing.T, server *apptest.Server, revision wire.Revision, tenants ...string) *rawChat {
	chat := &rawChat{t: t, url: server.URL, header: apptest.Header(tenants...)}
	chat.header.Set("Content-Type", "application/json")
	reply := chat.post("initialize", fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"raw","version":"1"}}`, revision))
	chat.header.Set(wire.HeaderSession, reply.Header.Get(wire.HeaderSession))
	return chat
}

func (c *rawChat) post(method, params string) apptest.Reply {
	return apptest.Do(c.t, http.MethodPost, c.url, c.header, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params))
}

func (c *rawChat) call(tool, arguments string) string {
	return c.post("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)).Body
}
