package upstream_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/upstream"
	"evamcp.dev/operator/runtime/wire"
)

func hiddenTools(report snapshot.UpstreamReport) string { return fmt.Sprint(report.Hidden) }

func TestS14_ToolThatAsksForATenantOrCredentialIsHiddenUntilTheSpecDealsWithIt(t *testing.T) {
	t.Parallel()
	server := serve(t, process("raw"))
	chat := server.Connect("main")
	want(t, "tools", chat.ToolNames(), "list_eva_tenants whoami act mirror")
	chat.Fail("login", `{"apiKey":"x"}`, "there is no tool")
	wantIn(t, hiddenTools(awaitReport(t, server, 0, snapshot.UpstreamReady)), `login the argument "apiKey" asks for a credential`, `report the argument "tenant_id" asks for a tenant`)

	server.Load(snapshotOf(process("raw", func(u *snapshot.Upstream) {
		u.BusinessFields, u.Arguments = []string{"apiKey"}, map[string]snapshot.JSONTemplate{"tenant_id": []byte(`"${tenant.id}"`)}
	})))
	want(t, "tools", chat.ToolNames(), "list_eva_tenants whoami act mirror login report")
}

func TestS15_CatalogIsOursAloneAndTheEarlierToolKeepsAName(t *testing.T) {
	t.Parallel()
	s := snapshotOf(
		process("raw", func(u *snapshot.Upstream) { u.Tools.Deny = []string{"mirror"} }),
		remote(listen(t, new(rawRemote)).URL, func(u *snapshot.Upstream) { u.Name = "wiki" }),
		process("raw", func(u *snapshot.Upstream) { u.Name, u.ToolPrefix = "prefixed", "p_" }))
	s.Program.Tools = []snapshot.Tool{{Name: "act", Description: "Declared.", Timeout: s.Program.Upstreams[0].Timeout, Result: []byte(`"declared"`)}}
	server := apptest.Start(t, s)
	chat := server.Connect("main")
	want(t, "tools", chat.ToolNames(), "list_eva_tenants act whoami mirror p_whoami p_act p_mirror p_download_url")
	want(t, "the declared tool", chat.Call("act", "{}"), "declared")
	want(t, "the earlier upstream's tool", whoami(t, chat).Token, "main-s3cret")
	wantIn(t, chat.Call("list_eva_tenants", "{}"), `"isDefault":true`)
	chat.Fail("p_list_eva_tenants", "{}", "there is no tool")
	awaitReport(t, server, 0, snapshot.UpstreamReady)
	wiki := awaitReport(t, server, 1, snapshot.UpstreamReady)
	want(t, "tools served", wiki.Tools, 1)
	wantIn(t, hiddenTools(wiki), `whoami a tool of upstream "crm" has the same name`, "act a declared or built-in tool has the same name", "list_eva_tenants the server itself")
}

func TestS16_UpstreamCannotTakeTheNameOfEVAsOwnTool(t *testing.T) {
	t.Parallel()
	server := serve(t, process("raw"))
	server.Connect("main").Fail("download_url", "{}", "there is no tool")
	wantIn(t, hiddenTools(awaitReport(t, server, 0, snapshot.UpstreamReady)), "download_url is one of EVA's own tools")
}

func TestPrefixListsAndDescriptionsGateCallsAsWellAsLists(t *testing.T) {
	t.Parallel()
	server := serve(t, process("raw", func(u *snapshot.Upstream) {
		u.ToolPrefix, u.Tools = "wiki_", snapshot.ToolFilter{Allow: []string{"act", "*i*"}, Deny: []string{"who*"}}
		u.Descriptions = map[string]string{"act": "Действует."}
	}))
	want(t, "tools", server.Connect("main").ToolNames(), "list_eva_tenants wiki_act wiki_mirror")
	chat := openRaw(t, server, wire.Revision20251125, "main")
	wantIn(t, chat.post("tools/list", "{}").Body, `"description":"Действует."`)
	wantIn(t, chat.call("wiki_mirror", "{}"), `"name":"mirror"`)
	for _, name := range []string{"mirror", "whoami", "wiki_whoami"} {
		wantIn(t, chat.call(name, "{}"), "there is no tool")
	}
	for _, method := range []string{"tools/call", "notifications/roots/list_changed"} {
		apptest.Do(t, http.MethodPost, chat.url, chat.header, fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{"name":"whoami"}}`, method))
	}
	apptest.Eventually(t, "the notification arrives", func() bool { return strings.Contains(server.Logs(), "notified: notifications/roots/list_changed") })
	wantNotIn(t, server.Logs(), "notified: tools/call")
}

func TestBoundArgumentCanBeNeitherSeenNorOverridden(t *testing.T) {
	t.Parallel()
	server := serve(t, process("raw", shared, func(u *snapshot.Upstream) {
		u.Arguments = map[string]snapshot.JSONTemplate{"workspace_id": []byte(`"ws-${tenant.id}"`)}
	}))
	for _, id := range []string{"main", "demo"} {
		chat := openRaw(t, server, wire.Revision20251125, id)
		wantIn(t, chat.post("tools/list", "{}").Body, `"properties":{"query":{},"pageToken":{}},"required":["query"]`)
		wantIn(t, chat.call("mirror", `{"workspace_id":"x","Workspace_ID":"x","workspaceId":"x","workspace\u005Fid ":1,"query":1}`),
			`"arguments":{"workspace_id ":1,"query":1,"workspace_id":"ws-`+id+`"}`)
		wantIn(t, chat.post("tools/call", `{"name":"mirror"}`).Body, `"arguments":{"workspace_id":"ws-`+id+`"}`)
		wantIn(t, chat.call("mirror", `{"workspace_id":"x","workspace\u005Fid":"y"}`), "given twice")
	}
}

func TestSharedUpstreamDoesNotListEveryChatsTasks(t *testing.T) {
	t.Parallel()
	wantIn(t, openRaw(t, serve(t, process("raw", shared)), wire.Revision20251125, "main").post("tasks/list", "{}").Body, "-32601")
}

func TestCheckNamesTheFieldOfAMistake(t *testing.T) {
	t.Parallel()
	for says, spec := range map[string]snapshot.Upstream{
		"upstreams[0].stdio.command[0]: ":                process("raw", func(u *snapshot.Upstream) { u.Stdio.Command = []string{"${args.x}"} }),
		"upstreams[0].stdio.env[0].name: ":               process("raw", func(u *snapshot.Upstream) { u.Stdio.Env[0].Name = wire.EnvTenants }),
		"upstreams[0].remote.url: ":                      remote("wiki"),
		"upstreams[0].remote.headers[x-eva-tenant-id]: ": remote("http://127.0.0.1", func(u *snapshot.Upstream) { u.Remote.Headers["x-eva-tenant-id"] = "main" }),
		"upstreams[0].container.headers[A]: ":            {Container: &snapshot.Container{Port: 1, Path: "/mcp", Headers: map[string]string{"A": "${"}}},
		"upstreams[0].arguments[path]: ": process("raw", func(u *snapshot.Upstream) {
			u.FileInputs, u.Arguments = []string{"path"}, map[string]snapshot.JSONTemplate{"path": []byte("1")}
		}),
	} {
		c := expr.NewCompiler(expr.Env{})
		upstream.Check(c, &snapshot.Program{Upstreams: []snapshot.Upstream{spec}})
		wantIn(t, fmt.Sprint(c.Err()), says)
	}
}
