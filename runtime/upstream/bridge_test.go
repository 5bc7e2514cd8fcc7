package upstream_test

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

func streamableOf(server *mcp.Server) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func TestUpstreamIsSpokenToInTheCallersRevisionIfItCan(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		upstream     snapshot.Upstream
		caller, want wire.Revision
	}{
		"old caller, own process":            {process("sdk"), wire.Revision20250326, wire.Revision20250326},
		"old caller, both eras":              {process("sdk", shared), wire.Revision20250618, wire.Revision20251125},
		"stateless caller, both eras":        {process("sdk", shared), wire.Revision20260728, wire.Revision20260728},
		"stateless caller, sessions only":    {kinds["streamable"](t, shared), wire.Revision20260728, wire.Revision20251125},
		"stateless caller, SSE":              {kinds["sse"](t, shared), wire.Revision20260728, wire.Revision20251125},
		"old caller, stateless server":       {statelessOnly(t), wire.Revision20241105, wire.Revision20260728},
		"stateless caller, stateless server": {statelessOnly(t, shared), wire.Revision20260728, wire.Revision20260728},
	} {
		t.Run(name, func(t *testing.T) {
			want(t, "revision", dial(t, serve(t, test.upstream), test.caller, nil, "main").Call("revision", "{}"), string(test.want))
		})
	}
}

func TestCallersOfBothErasShareAProcessThatKnowsOnlyTheOlder(t *testing.T) {
	t.Parallel()
	server := serve(t, process("raw", shared))
	want(t, "process", whoami(t, dial(t, server, wire.Revision20260728, nil, "main")).PID, whoami(t, server.Connect("main")).PID)
	want(t, "problems", len(server.App.Report().Upstreams[0].TenantProblems), 0)
}

func TestOlderCallerAnswersAStatelessUpstreamThatComesBackForInput(t *testing.T) {
	t.Parallel()
	server := serve(t, statelessOnly(t))
	chat, _ := listening(t, server, "Анна", "main")
	want(t, "result", chat.Call("come_back", "{}"), "state Анна:who")
	server.Connect("main").Fail("come_back", "{}", "elicitation")
}

func TestStatelessCallerAnswersAnOlderUpstreamThatAsks(t *testing.T) {
	t.Parallel()
	chat := dial(t, serve(t, kinds["streamable"](t, shared)), wire.Revision20260728, (&inbox{name: "Анна"}).options(), "main")
	want(t, "two questions", chat.Call("elicit", `{"text":"a b"}`), "Анна:a;Анна:b;")
}

func callStateless(t *testing.T, url string, header http.Header, tool, more string) apptest.Reply {
	header.Set("Content-Type", "application/json")
	header.Set(wire.HeaderRevision, string(wire.Revision20260728))
	header.Set(wire.HeaderMethod, "tools/call")
	header.Set(wire.HeaderName, tool)
	return apptest.Do(t, http.MethodPost, url, header, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,%s,"_meta":{%q:%q,%q:{"elicitation":{}}}}}`,
		tool, more, wire.MetaRevision, wire.Revision20260728, wire.MetaCapabilities))
}

var requestState = regexp.MustCompile(`"requestState":"[^"]+"`)

func TestParkedCallIsResumedOnceFromAnyReplicaAndByItsTenantAlone(t *testing.T) {
	t.Parallel()
	replicas := apptest.StartReplicas(t, 2, snapshotOf(kinds["streamable"](t, shared)))
	const arguments, answer = `"arguments":{"text":"a"},`, `,"inputResponses":{"question-1":{"action":"accept","content":{"name":"Анна"}}}`
	send := func(replica int, tenant, more string) string {
		return callStateless(t, replicas[replica].URL, apptest.Header(tenant), "elicit", arguments+more).Body
	}
	asked := send(0, "main", `"x":1`)
	wantIn(t, asked, `"resultType":"input_required"`, `"question-1":{"method":"elicitation/create"`)
	askedAgain := send(1, "main", requestState.FindString(asked))
	wantIn(t, askedAgain, `"question-1"`)
	state := requestState.FindString(askedAgain)
	wantIn(t, send(1, "demo", state+answer), "requestState is not valid")
	wantIn(t, send(1, "main", state+answer), "Анна;")
	wantIn(t, send(0, "main", state+answer), "requestState is not valid")
}

func TestParamHeadersAreCheckedAndMirrored(t *testing.T) {
	t.Parallel()
	server := serve(t, statelessOnly(t, shared))
	want(t, "an older caller's call", server.Connect("main").Call("regional", `{"region":"Урал"}`), "Урал")
	for value, status := range map[string]int{"west": http.StatusOK, "east": http.StatusBadRequest} {
		header := apptest.Header("main")
		header.Set("Mcp-Param-Region", value)
		want(t, "status with the header "+value, callStateless(t, server.URL, header, "regional", `"arguments":{"region":"west"}`).Status, status)
	}
}

func TestOldCallerGetsNewerContentAsText(t *testing.T) {
	t.Parallel()
	chat := openRaw(t, serve(t, process("raw", shared)), wire.Revision20250326, "main")
	wantIn(t, chat.call("act", `{"result":{"content":[{"type":"resource_link","uri":"a://b"}]}}`), `{"type":"text","text":"{\"type\":\"resource_link\",\"uri\":\"a://b\"}"}`)
}

func TestChatReachesItsProcessFromEitherReplica(t *testing.T) {
	t.Parallel()
	replicas := apptest.StartReplicas(t, 2, snapshotOf(process("sdk")))
	chat := openRaw(t, replicas[0], wire.Revision20251125, "main")
	chat.url = replicas[1].URL
	first := chat.call("whoami", "{}")
	wantIn(t, first, "main-s3cret")
	chat.url = replicas[0].URL
	want(t, "the process", chat.call("whoami", "{}"), first)

	replicas[0].Stop()
	chat.url = replicas[1].URL
	successor := chat.call("whoami", "{}")
	wantIn(t, successor, "main-s3cret")
	want(t, "a new process after its replica has gone", successor != first, true)
	apptest.Do(t, http.MethodDelete, chat.url, chat.header, "")
	apptest.Eventually(t, "no process is left", func() bool { return processes(t, replicas[1]) == 0 })
}

func TestSharedUpstreamIsCalledOnTheReplicaThatGetsTheCall(t *testing.T) {
	t.Parallel()
	replicas := apptest.StartReplicas(t, 2, snapshotOf(process("raw", shared)))
	chat := openRaw(t, replicas[0], wire.Revision20251125, "main")
	here := chat.call("whoami", "{}")
	chat.url = replicas[1].URL
	there := chat.call("whoami", "{}")
	wantIn(t, there, "main-s3cret")
	want(t, "another replica's own process", there != here, true)
}
