package app_test

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

// eachConnection runs test with a client of each transport, in the newest revision with a session and in the stateless one.
func eachConnection(t *testing.T, test func(t *testing.T, server *apptest.Server, d *desk, chat *apptest.Chat, toolsChanged <-chan bool)) {
	t.Helper()
	for _, name := range []string{"streamable 2025-11-25", "streamable 2026-07-28", "sse 2025-11-25", "stdio 2025-11-25", "stdio 2026-07-28"} {
		t.Run(name, func(t *testing.T) {
			server, d := start(t)
			kind, revision, _ := strings.Cut(name, " ")
			transport := apptest.Streamable(server.URL, apptest.Header("demo"))
			switch kind {
			case "sse":
				transport = apptest.SSE(server.URL, apptest.Header("demo"))
			case "stdio":
				transport = server.Stdio("demo")
			}
			changed := make(chan bool, 10)
			options := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true }}
			test(t, server, d, apptest.Dial(t, transport, wire.Revision(revision), options), changed)
		})
	}
}

func TestCancellationReachesTheBackend(t *testing.T) {
	eachConnection(t, func(t *testing.T, server *apptest.Server, d *desk, chat *apptest.Chat, _ <-chan bool) {
		ctx, cancel := context.WithCancel(t.Context())
		failed := background(func() error { _, err := chat.CallTool(ctx, &mcp.CallToolParams{Name: "wait"}); return err })
		next(t, d.arrived)
		cancel()
		if next(t, d.abandoned) != "/demo" || next(t, failed) == nil {
			t.Error("the call was not cancelled")
		}
		chat.Call("whoami", "")
		apptest.Eventually(t, "the audit shows it", func() bool { return strings.Contains(server.Logs(), `"outcome":"cancelled"`) })
	})
}

func TestListChangedFollowsTheSnapshot(t *testing.T) {
	eachConnection(t, func(t *testing.T, server *apptest.Server, d *desk, chat *apptest.Chat, toolsChanged <-chan bool) {
		streams := "evamcp_open_streams 1"
		if strings.HasSuffix(t.Name(), "stdio_2026-07-28") {
			streams = "evamcp_open_streams 2" // the connection's, and its subscription's
		}
		apptest.Eventually(t, "the stream is open", func() bool { return strings.Contains(metrics(t, server), streams) })
		chat.Call("whoami", "")
		s := deskSnapshot(d)
		s.Program.Tools[0].Name = "who"
		server.Load(s)
		if next(t, toolsChanged); !strings.Contains(chat.ToolNames(), " who ") {
			t.Errorf("the tools are %s", chat.ToolNames())
		}
		s.Tenants[0].Tools.Deny = []string{"w*", "create_*"}
		server.Load(s)
		if next(t, toolsChanged); strings.Contains(chat.ToolNames(), " w") || !strings.Contains(chat.ToolNames(), "create_upload") {
			t.Errorf("the tools are %s", chat.ToolNames())
		}
		chat.Fail("who", "", `not available to tenant "demo"`)
	})
}

func TestAnotherTenantsChangeIsNotAnnouncedAndAWithdrawnTokenEndsTheStream(t *testing.T) {
	server, d := start(t)
	events := listen(t, server.URL, header(wire.HeaderSession, open(t, server.URL, header(primary, "main"))))
	s := without(deskSnapshot(d), "other")
	s.Tenants[0].Tools.Deny = []string{"*"}
	server.Load(s)
	s.Server.Auth.TokenDigests = []string{snapshot.TokenDigest("new")}
	server.Load(s)
	if event := next(t, events); event != "" {
		t.Errorf("the stream carried %s", event)
	}
}

func TestOnlyItsOwnChatCancelsACall(t *testing.T) {
	server, d := start(t)
	mine, theirs := header(wire.HeaderSession, open(t, server.URL, header(primary, "main"))), header(wire.HeaderSession, open(t, server.URL, header(primary, "main")))
	reply := background(func() apptest.Reply {
		return apptest.Do(t, http.MethodPost, server.URL, mine, toolCall(7, "wait", "{}"))
	})
	next(t, d.arrived)
	expect(t, apptest.Do(t, http.MethodPost, server.URL, theirs, cancelled7), http.StatusAccepted, "")
	expect(t, apptest.Do(t, http.MethodDelete, server.URL, theirs, ""), http.StatusNoContent, "")
	expect(t, apptest.Do(t, http.MethodPost, server.URL, theirs, whoami), http.StatusNotFound, "connect again")
	close(d.release)
	expect(t, next(t, reply), http.StatusOK, "released")
}

const cancelled7 = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`

func TestRequests(t *testing.T) {
	server, _ := start(t)
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	stateless := func(method string, more ...string) []string {
		return append([]string{wire.HeaderRevision, "2026-07-28", wire.HeaderMethod, method}, more...)
	}
	request := func(method, params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{` + params + `}}`
	}
	for name, test := range map[string]struct {
		pairs    []string
		body     string
		status   int
		fragment string
	}{
		"a large id stays exact":   {nil, `{"jsonrpc":"2.0","id":18446744073709551617,"method":"ping"}`, 200, `"id":18446744073709551617,"result":{}`},
		"an unknown method":        {nil, request("x/y", ""), 200, `"code":-32601`},
		"an unknown tool":          {nil, toolCall(1, "nothing", "{}"), 200, `"code":-32602`},
		"an unknown revision":      {[]string{wire.HeaderRevision, "1999-01-01"}, whoami, 400, `"supported":["2026-07-28",`},
		"a newer handshake":        {nil, strings.Replace(initialize, "2025-11-25", "2030-01-01", 1), 200, `"protocolVersion":"2025-11-25"`},
		"an unknown session":       {[]string{wire.HeaderSession, "abc"}, whoami, 404, "connect again"},
		"no JSON":                  {nil, "hello", 400, `"code":-32700`},
		"a repeated key":           {nil, request("tools/call", `"name":"whoami","name":"wait"`), 400, `"id":1,"error":{"code":-32600`},
		"a case-variant key":       {nil, request("tools/call", `"name":"whoami","Arguments":{}`), 400, "must be spelled"},
		"deep nesting":             {nil, toolCall(1, "whoami", strings.Repeat("[", 200)), 400, "128 levels"},
		"a message past the limit": {nil, strings.Repeat(" ", wire.MaxMessage+1), 413, "16 MiB"},
		"headers past the limit":   {[]string{"X-Long", strings.Repeat("a", 300<<10)}, whoami, 431, ""},
		"a preference for streams": {[]string{"Accept", "text/event-stream, application/json"}, whoami, 200, "event: message\ndata: {"},
		"a batch":                  {nil, "[" + whoami + "," + cancelled7 + "," + request("ping", "") + "]", 200, `"main"}]}},{"jsonrpc":"2.0","id":1,"result":{}}]`},
		"a batch of notifications": {nil, "[" + cancelled7 + "]", 202, ""},
		"a batch past the limit":   {nil, "[" + strings.Repeat("1,", 100) + "1]", 400, "from 1 to 100"},
		"an empty batch":           {nil, "[]", 400, "from 1 to 100"},
		"a batch after its time":   {[]string{wire.HeaderRevision, "2025-06-18"}, "[" + whoami + "]", 400, "only up to"},
		"stateless hints":          {stateless("tools/list"), request("tools/list", meta), 200, `"resultType":"complete","ttlMs":0,"cacheScope":"private"`},
		"stateless wrong method":   {stateless("tools/list", wire.HeaderName, "whoami"), request("tools/call", `"name":"whoami",`+meta), 400, "-32020"},
		"stateless wrong name":     {stateless("tools/call", wire.HeaderName, "wait"), request("tools/call", `"name":"whoami",`+meta), 400, "-32020"},
		"stateless with no header": {nil, request("tools/list", meta), 400, "-32020"},
		"stateless with no _meta":  {stateless("tools/list"), request("tools/list", ""), 400, "-32602"},
		"stateless ping":           {stateless("ping"), request("ping", meta), 404, "-32601"},
		"a foreign origin":         {[]string{"Origin", "https://evil.example"}, whoami, 403, "allowedOrigins"},
		"an opaque origin":         {[]string{"Origin", "null"}, whoami, 403, "allowedOrigins"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, apptest.Do(t, http.MethodPost, server.URL, header(append(test.pairs, primary, "main")...), test.body), test.status, test.fragment)
		})
	}
	for _, path := range []string{"/", "/mcp/../sse", "/api/v1/../../mcp", "/metrics"} {
		expect(t, apptest.Do(t, http.MethodPost, server.Origin+path, header(primary, "main"), whoami), http.StatusNotFound, "MCP is at /mcp")
	}
}

func TestAllowedOriginMayCallFromABrowser(t *testing.T) {
	server, d := start(t)
	s := deskSnapshot(d)
	s.Server.AllowedOrigins = []string{"https://app.example"}
	server.Load(s)
	preflight := apptest.Do(t, http.MethodOptions, server.URL, http.Header{"Origin": {"https://app.example"}, "Access-Control-Request-Headers": {"authorization"}}, "")
	call := apptest.Do(t, http.MethodPost, server.URL, header("Origin", "https://app.example", primary, "main"), whoami)
	expect(t, call, http.StatusOK, "main")
	if preflight.Header.Get("Access-Control-Allow-Headers") != "authorization" || call.Header.Get("Access-Control-Allow-Origin") != "https://app.example" {
		t.Errorf("got %v and %v", preflight.Header, call.Header)
	}
}

func TestStdioAnswersEveryLineBeforeItEnds(t *testing.T) {
	server, _ := start(t)
	huge := `{"jsonrpc":"2.0","id":3,"params":{"a":"` + strings.Repeat("x", wire.MaxMessage) + `"}}`
	serve := func(tenant, list, in string) (string, error) {
		var out bytes.Buffer
		env := map[string]string{wire.EnvTenant: tenant, wire.EnvTenants: list}
		err := server.App.ServeStdio(t.Context(), strings.NewReader(in), &out, func(name string) string { return env[name] })
		return out.String(), err
	}
	out, err := serve("demo", "main, demo", "\r\nnoise\n"+huge+"\n"+cancelled7+"\r\n"+whoami)
	if err != nil || strings.Count(out, "\n") != 3 || !strings.Contains(out, "-32700") || !strings.Contains(out, `"id":3,"error"`) || !strings.Contains(out, `"demo"`) {
		t.Errorf("got %s, %v", out, err)
	}
	if out, err = serve("demo", "main", cancelled7+"\n"+initialize); err != nil || strings.Count(out, "\n") != 1 || !strings.Contains(out, "not available") {
		t.Errorf("a tenant outside the list got %s, %v", out, err)
	}
	if _, err = serve("", "main", whoami); err == nil || !strings.Contains(err.Error(), wire.EnvTenant) {
		t.Errorf("a list with no primary got %v", err)
	}
}

func TestOneConnectionHasABoundedNumberOfOpenRequests(t *testing.T) {
	server, d := start(t)
	events := listen(t, server.Origin+"/sse", header(primary, "main"))
	endpoint := server.Origin + next(t, events)
	for id := range 256 {
		expect(t, apptest.Do(t, http.MethodPost, endpoint, header(), toolCall(id, "wait", "{}")), http.StatusAccepted, "")
	}
	apptest.Do(t, http.MethodPost, endpoint, header(), whoami)
	if event := next(t, events); !strings.Contains(event, "256 open requests") {
		t.Errorf("one more request gave %s", event)
	}
	expect(t, apptest.Do(t, http.MethodPost, endpoint, header(), cancelled7), http.StatusAccepted, "")
	close(d.release)
	for range 255 {
		if event := next(t, events); !strings.Contains(event, "released") || strings.Contains(event, `"id":7,`) {
			t.Fatalf("got %s", event)
		}
	}
}
