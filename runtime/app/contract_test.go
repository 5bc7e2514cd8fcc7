package app_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

const catalog = `{"tenants":[{"id":"main","name":"Основной","isDefault":true},` +
	`{"id":"demo","name":"DEMO","isDefault":false},{"id":"other","name":"OTHER","isDefault":false}]}`

func TestC1_C3_EveryTransportAndRevisionServesWithNoServiceCall(t *testing.T) {
	server, _ := start(t)
	for _, revision := range wire.Revisions {
		for name, transport := range map[string]mcp.Transport{
			"streamable": apptest.Streamable(server.URL, apptest.Header("demo")),
			"sse":        apptest.SSE(server.URL, apptest.Header("demo")),
			"stdio":      server.Stdio("demo"),
		} {
			t.Run(name+" "+string(revision), func(t *testing.T) {
				chat, want := apptest.Dial(t, transport, revision, nil), revision
				if name == "sse" {
					want = min(revision, wire.Revision20251125) // the stateless revision has no SSE transport
				}
				if hello := chat.InitializeResult(); hello.ProtocolVersion != string(want) || hello.Instructions != "Отчёты." {
					t.Errorf("the handshake gave %+v", hello)
				}
				if got := chat.Call("whoami", ""); got != "demo" {
					t.Errorf("the call ran as %q", got)
				}
				if !want.Stateless() {
					if err := chat.Ping(t.Context(), nil); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
}

func TestT4_T5_S11_CatalogIsWholeWithTheDefaultFirst(t *testing.T) {
	server, d := start(t)
	for _, tenants := range [][]string{nil, {"other"}} {
		result, err := server.Connect(tenants...).CallTool(t.Context(), &mcp.CallToolParams{Name: wire.CatalogTool})
		if err != nil {
			t.Fatal(err)
		}
		var want any
		if err := json.Unmarshal([]byte(catalog), &want); err != nil {
			t.Fatal(err)
		}
		if text := result.Content[0].(*mcp.TextContent).Text; text != catalog || !reflect.DeepEqual(result.StructuredContent, want) {
			t.Errorf("for %v the catalog is %s and %v", tenants, text, result.StructuredContent)
		}
	}
	server.Load(without(deskSnapshot(d), "main"))
	server.Connect("demo").Fail(wire.CatalogTool, "", `default tenant "main" is missing`)
}

func without(s *snapshot.Snapshot, ids ...string) *snapshot.Snapshot {
	s.Tenants = slices.DeleteFunc(s.Tenants, func(t snapshot.Tenant) bool { return slices.Contains(ids, t.ID) })
	return s
}

func TestS1_TokenIsNeededOnEveryRouteAndVerb(t *testing.T) {
	server, d := start(t)
	session := open(t, server.URL, header(primary, "main"))
	for _, authorization := range []string{"", "Bearer", "Bearer wrong", apptest.Token, "Basic " + apptest.Token} {
		h := http.Header{"Authorization": {authorization}, wire.HeaderSession: {session}}
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
			for _, path := range []string{"/mcp", "/sse"} {
				expect(t, apptest.Do(t, method, server.Origin+path, h, whoami), http.StatusUnauthorized, "Authorization: Bearer <token>")
			}
		}
	}
	call := func(h http.Header) apptest.Reply {
		h.Set(primary, "main")
		return apptest.Do(t, http.MethodPost, server.URL, h, whoami)
	}
	expect(t, call(http.Header{"Authorization": {"bearer  " + apptest.Token}}), http.StatusOK, "main")

	s := deskSnapshot(d)
	s.Server.Auth.Header = "x-api-key"
	server.Load(s)
	expect(t, call(header()), http.StatusUnauthorized, "X-Api-Key: <token>")
	expect(t, call(http.Header{"X-Api-Key": {apptest.Token}}), http.StatusOK, "main")
	s.Server.Auth = snapshot.Auth{TokenDigests: []string{snapshot.TokenDigest("")}}
	server.Load(s)
	expect(t, call(http.Header{}), http.StatusUnauthorized, "token")
	s.Server.Auth = snapshot.Auth{Disabled: true}
	server.Load(s)
	expect(t, call(http.Header{}), http.StatusOK, "main")
}

func TestS3_SourceCheckListsButNeverRunsAsTheDefault(t *testing.T) {
	server, _ := start(t)
	for _, h := range []http.Header{header(), header(primary, "", allowed, " , ")} {
		chat := apptest.Dial(t, apptest.Streamable(server.URL, h), wire.Revision20251125, nil)
		if names := chat.ToolNames(); !strings.HasPrefix(names, wire.CatalogTool) || !strings.Contains(names, "whoami") {
			t.Errorf("the tools are %s", names)
		}
		for _, tool := range []string{"whoami", "create_upload", "unknown"} {
			chat.Fail(tool, "", "names no tenant", primary)
		}
		for _, method := range []string{"prompts/list", "resources/list", "resources/templates/list"} {
			expect(t, apptest.Do(t, http.MethodPost, server.URL, h, `{"jsonrpc":"2.0","id":1,"method":"`+method+`"}`), http.StatusOK, `":[]}`)
		}
	}
}

func TestT1_S4_S5_S6_S7_S8_TenantHeaders(t *testing.T) {
	server, _ := start(t)
	const unavailable = `\" is not available to this connection: it must be in the allowed list, and have a McpTenant that is not suspended"`
	for name, test := range map[string]struct {
		header   http.Header
		status   int
		fragment string
	}{
		"S4 primary only":            {header(primary, "demo"), 200, `"demo"`},
		"S5 list only":               {header(allowed, "main,demo"), 400, "no primary"},
		"S5 two primaries":           {header(primary, "main", primary, "demo"), 400, "more than one"},
		"S5 two primaries in a line": {header(primary, "main,demo"), 400, "more than one"},
		"S6 not in the list":         {header(primary, "demo", allowed, "main"), 403, "demo" + unavailable},
		"S6 unknown":                 {header(primary, "gone", allowed, "gone,main"), 403, "gone" + unavailable},
		"S7 untidy":                  {header(primary, " demo", primary, "demo", allowed, ", main ,main", allowed, "demo,,"), 200, `"demo"`},
		"S7 another case":            {header(primary, "Demo"), 403, "Demo" + unavailable},
		"S8 unknown in the list":     {header(primary, "demo", allowed, "gone,demo"), 200, `"demo"`},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, apptest.Do(t, http.MethodPost, server.URL, test.header, whoami), test.status, test.fragment)
			if test.status != http.StatusOK {
				expect(t, apptest.Do(t, http.MethodGet, server.Origin+"/sse", test.header, ""), test.status, test.fragment)
			}
		})
	}
}

func TestC2_S2_SessionKeepsItsOpeningTenants(t *testing.T) {
	server, _ := start(t)
	opening := header(primary, "demo", allowed, "demo,main")
	session := open(t, server.URL, opening)
	events := listen(t, server.Origin+"/sse", opening)
	endpoint := server.Origin + next(t, events)
	for name, test := range map[string]struct {
		pairs []string
		same  bool
	}{
		"no headers":      {nil, true},
		"another order":   {[]string{primary, "demo", allowed, "main, demo"}, true},
		"the primary":     {[]string{primary, "demo"}, true},
		"another primary": {[]string{primary, "main", allowed, "demo,main"}, false},
		"a wider list":    {[]string{primary, "demo", allowed, "demo,main,other"}, false},
		"a narrower list": {[]string{primary, "demo", allowed, "demo"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			inSession := header(append(test.pairs, wire.HeaderSession, session)...)
			if test.same {
				expect(t, apptest.Do(t, http.MethodPost, server.URL, inSession, whoami), http.StatusOK, `"demo"`)
				expect(t, apptest.Do(t, http.MethodPost, endpoint, header(test.pairs...), whoami), http.StatusAccepted, "")
				if got := next(t, events); !strings.Contains(got, `"demo"`) {
					t.Errorf("the SSE call gave %s", got)
				}
				return
			}
			for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
				expect(t, apptest.Do(t, method, server.URL, inSession, whoami), http.StatusForbidden, "opened for other tenants")
			}
			expect(t, apptest.Do(t, http.MethodPost, endpoint, header(test.pairs...), whoami), http.StatusForbidden, "opened for other tenants")
		})
	}
	check := open(t, server.URL, header())
	expect(t, apptest.Do(t, http.MethodPost, server.URL, header(wire.HeaderSession, check, primary, "main"), whoami), http.StatusForbidden, "other tenants")
}

func TestS2_LongListStaysOutOfTheSessionID(t *testing.T) {
	server, _ := start(t)
	ids := []string{"demo"}
	for i := range 3000 {
		ids = append(ids, fmt.Sprint("tenant-", i))
	}
	list := strings.Join(ids, ",")
	session := open(t, server.URL, header(primary, "demo", allowed, list))
	if len(session) >= 1024 {
		t.Errorf("the id has %d bytes", len(session))
	}
	call := func(pairs ...string) apptest.Reply {
		return apptest.Do(t, http.MethodPost, server.URL, header(append(pairs, wire.HeaderSession, session)...), whoami)
	}
	expect(t, call(primary, "demo", allowed, list), http.StatusOK, `"demo"`)
	expect(t, call(), http.StatusBadRequest, "too long for its id")
	expect(t, call(primary, "demo", allowed, list+",main"), http.StatusForbidden, "other tenants")
}

func TestS9_RevokedTenantLosesSessionsStreamsAndCalls(t *testing.T) {
	server, d := start(t)
	session := header(wire.HeaderSession, open(t, server.URL, header(primary, "demo")))
	stream, pair := listen(t, server.URL, session), listen(t, server.Origin+"/sse", header(primary, "demo"))
	next(t, pair)
	stdio, bystander := apptest.Dial(t, server.Stdio("demo"), wire.Revision20251125, nil), server.Connect("main", "demo")
	revoked := background(func() apptest.Reply {
		return apptest.Do(t, http.MethodPost, server.URL, session, toolCall(1, "wait", "{}"))
	})
	untouched := background(func() string { text, _ := bystander.Try("wait", ""); return text })
	next(t, d.arrived)
	next(t, d.arrived)

	server.Load(without(deskSnapshot(d), "demo"))
	expect(t, next(t, revoked), http.StatusOK, "was suspended or deleted")
	if path := next(t, d.abandoned); path != "/demo" {
		t.Errorf("the backend call of %s was abandoned", path)
	}
	if event := next(t, stream) + next(t, pair); event != "" {
		t.Errorf("a stream stayed open, with %s", event)
	}
	close(d.release)
	if text := next(t, untouched); text != "released" {
		t.Errorf("another tenant's call gave %s", text)
	}

	recreated := deskSnapshot(d)
	recreated.Tenants[0].UID = "another"
	for _, s := range []*snapshot.Snapshot{without(deskSnapshot(d), "demo"), recreated} {
		server.Load(s)
		expect(t, apptest.Do(t, http.MethodPost, server.URL, session, whoami), http.StatusForbidden, "not available")
		stdio.Fail("whoami", "", "not available")
	}
	if got := server.Connect("demo").Call("whoami", ""); got != "demo" {
		t.Errorf("a new session of the new tenant ran as %q", got)
	}
}

func TestT2_S10_AllowedListDecidesWhoseFilesACallUses(t *testing.T) {
	server, _ := start(t)
	upload := createUpload(t, server.Connect("demo"))
	const form = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\nтекст\r\n--b--\r\n"
	if reply := apptest.Do(t, http.MethodPost, upload.UploadURL, http.Header{"Content-Type": {"multipart/form-data; boundary=b"}}, form); reply.Status >= 300 {
		t.Fatalf("the upload got %+v", reply)
	}
	arguments := `{"document":"` + upload.FileID + `"}`
	both := server.Connect("main", "demo")
	if name, who := both.Call("attach", arguments), both.Call("whoami", ""); name != "Отчёт.txt" || who != "main" {
		t.Errorf("got %q as %q", name, who)
	}
	server.Connect("main", "other").Fail("attach", arguments)
}

type upload struct{ FileID, UploadURL string }

func createUpload(t *testing.T, chat *apptest.Chat) (u upload) {
	t.Helper()
	if err := json.Unmarshal([]byte(chat.Call("create_upload", `{"fileName":"Отчёт.txt"}`)), &u); err != nil {
		t.Fatal(err)
	}
	return u
}

func TestT3_S12_ServerWithoutTenants(t *testing.T) {
	server, d := start(t)
	server.Load(without(deskSnapshot(d), "main", "demo", "other"))
	expect(t, apptest.Do(t, http.MethodPost, server.URL, header(primary, "main"), whoami), http.StatusForbidden, "not available")
	server.Connect().Fail("whoami", "", "names no tenant")

	server.Load(apptest.Snapshot(snapshot.Program{Tools: []snapshot.Tool{{Name: "ping", Description: "Проверка.", Result: json.RawMessage(`"pong"`)}}}))
	for _, h := range []http.Header{header(), header(primary, "a", primary, "b"), header(allowed, "a")} {
		chat := apptest.Dial(t, apptest.Streamable(server.URL, h), wire.Revision20251125, nil)
		if names, text := chat.ToolNames(), chat.Call("ping", ""); names != "ping" || text != "pong" {
			t.Errorf("with %v the tools are %q, and the call gave %q", h, names, text)
		}
		chat.Fail(wire.CatalogTool, "", "no tool")
	}
}

func TestF6_S13_LinkBase(t *testing.T) {
	server, d := start(t)
	s := deskSnapshot(d)
	s.Server.Origin, s.Server.Path = "https://mcp.example.com", "/erp"
	server.Load(s)
	url, create := server.Origin+"/erp/mcp", toolCall(1, "create_upload", `{"fileName":"a"}`)
	opening := header(primary, "main", wire.HeaderLinkBase, "https://Opening.example:8443/ignored?x=1")
	session := open(t, url, opening)
	for want, h := range map[string]http.Header{
		"https://mcp.example.com":      header(primary, "main", "X-Forwarded-Host", "evil.example", "X-Forwarded-Proto", "http"),
		"https://opening.example:8443": header(wire.HeaderSession, session),
		"http://[::1]:81":              header(wire.HeaderSession, session, wire.HeaderLinkBase, "http://[::1]:81/"),
	} {
		expect(t, apptest.Do(t, http.MethodPost, url, h, create), http.StatusOK, `"`+want+"/erp/api/v1/uploads/")
	}
	events := listen(t, server.Origin+"/erp/sse", opening)
	endpoint := server.Origin + next(t, events)
	for _, test := range [][2]string{{"https://later.example", "https://later.example"}, {"", "https://opening.example:8443"}} {
		apptest.Do(t, http.MethodPost, endpoint, header(wire.HeaderLinkBase, test[0]), create)
		if got := next(t, events); !strings.Contains(got, `"`+test[1]+"/erp/api/v1/uploads/") {
			t.Errorf("over SSE, %q gave %s", test[0], got)
		}
	}
	for _, bad := range []string{"mcp.example.com", "ftp://a", "https://user:pw@a", "https://", "https://a:99999", "https://a,https://b", `https://a"b`} {
		expect(t, apptest.Do(t, http.MethodPost, url, header(primary, "main", wire.HeaderLinkBase, bad), create), http.StatusBadRequest, wire.HeaderLinkBase)
	}
}
