package upstream_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

func impatient(u *snapshot.Upstream) { u.Timeout = 3 * time.Second }

func TestBadChildCostsOneCallAClearError(t *testing.T) {
	t.Parallel()
	for how, test := range map[string]struct {
		says     string
		waits    bool
		survives bool
	}{
		"ignore":         {says: "no reply and no progress for 3s", waits: true, survives: true},
		"hang":           {says: "it answers nothing", waits: true},
		"print text":     {says: "not JSON-RPC: \"{'result': None}\"", waits: true, survives: true},
		"exit":           {says: "ended with code 7"},
		"close stdout":   {says: "its process ended"},
		"cut reply":      {says: "its reply cannot be read", survives: true},
		"invalid UTF-8":  {says: "not UTF-8", survives: true},
		"huge reply":     {says: "limit of 16 MiB", survives: true},
		"scalar result":  {says: "not an object", survives: true},
		"flood lines":    {says: "flooded"},
		"flood messages": {says: "flooded"},
		"endless line":   {says: "line that does not end"},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			upstream := process("raw", shared)
			if test.waits {
				impatient(&upstream)
			}
			server := serve(t, upstream)
			chat, demo := server.Connect("main"), server.Connect("demo")
			before, bystander := whoami(t, chat), whoami(t, demo)
			chat.Fail("act", fmt.Sprintf(`{"how":%q}`, how), `upstream "crm"`, test.says)
			want(t, "the process survives", whoami(t, chat) == before, test.survives)
			want(t, "another tenant's process", whoami(t, demo), bystander)
			if !test.survives {
				awaitEnd(t, before)
			}
			want(t, "times that the call ran", strings.Count(server.Logs(), `"line":"acting with [secret]"`), 1)
		})
	}
}

func TestHungProcessIsReplacedThoughItsClientGaveUpFirst(t *testing.T) {
	t.Parallel()
	server := serve(t, process("raw", impatient))
	chat := server.Connect("main")
	hung := whoami(t, chat)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = chat.CallTool(ctx, &mcp.CallToolParams{Name: "act", Arguments: map[string]string{"how": "hang"}})
	}()
	apptest.Eventually(t, "the call has begun", func() bool { return strings.Contains(server.Logs(), "acting with") })
	cancel()
	awaitEnd(t, hung)
	whoami(t, chat)
}

func TestProgressKeepsACallAlivePastTheTimeout(t *testing.T) {
	t.Parallel()
	chat := openRaw(t, serve(t, process("raw", impatient)), wire.Revision20251125, "main")
	wantIn(t, chat.post("tools/call", `{"name":"act","arguments":{"how":"tick"},"_meta":{"progressToken":"mine"}}`).Body, `"progressToken":"mine"`, `"done"`)
}

func TestCrashShowsItsStderrOnlyToTheChatThatOwnsTheProcess(t *testing.T) {
	t.Parallel()
	serve(t, process("raw")).Connect("main").Fail("act", `{"how":"exit"}`, "code 7", "acting with [secret]")
	wantNotIn(t, serve(t, process("raw", shared)).Connect("main").Fail("act", `{"how":"exit"}`), "acting with")
}

func TestForkedChildEndsWithItsParent(t *testing.T) {
	t.Parallel()
	chat := serve(t, process("raw")).Connect("main")
	pid := must[int](t)(strconv.Atoi(chat.Call("act", `{"how":"fork"}`)))
	chat.Fail("act", `{"how":"exit"}`, "code 7") // though the fork holds stdout open
	apptest.Eventually(t, "the fork has ended", func() bool { return !alive(pid) })
}

func TestOutputIsLoggedWithItsTenantAndUpstreamAndAFloodIsThinned(t *testing.T) {
	t.Parallel()
	server := serve(t, process("raw"))
	chat := server.Connect("demo")
	who := whoami(t, chat)
	chat.Call("act", `{"how":"flood stderr"}`)
	check(t, chat.Close())
	awaitEnd(t, who)
	wantIn(t, server.Logs(), `"tenant":"demo","upstream":"crm","stream":"stderr","line":"acting with [secret]"`, `"stream":"stdout","line":"Starting the server…"`, "some lines are left out")
	want(t, "most of 50,000 lines are left out", strings.Count(server.Logs(), `"noise"`) < 25_000, true)
}

func TestProcessThatKeepsCrashingIsRestartedWithBackOff(t *testing.T) {
	t.Parallel()
	server := serve(t, process("raw"))
	chat := server.Connect("main")
	apptest.Eventually(t, "a call is refused at once", func() bool {
		return strings.Contains(chat.Fail("act", `{"how":"exit"}`), "keeps failing, so try again in")
	})
	wantIn(t, server.App.Report().Upstreams[0].TenantProblems["main"], "code 7")
	want(t, "another tenant", whoami(t, server.Connect("demo")).Tenant, "demo")
	apptest.Eventually(t, "it works again", func() bool { _, failed := chat.Try("whoami", "{}"); return !failed })
	want(t, "problems", len(server.App.Report().Upstreams[0].TenantProblems), 0)
}

func TestUpstreamThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		upstream snapshot.Upstream
		says     string
	}{
		"it exits":        {process("broken"), "exited with code 3: Traceback: cannot log in with [secret]"},
		"no such program": {process("raw", func(u *snapshot.Upstream) { u.Stdio.Command = []string{"no-such-program"} }), "not in PATH"},
		"not a server":    {process("raw", func(u *snapshot.Upstream) { u.Stdio.Command = []string{"true"} }), "must serve MCP on stdin and stdout"},
		"missing value":   {process("raw", func(u *snapshot.Upstream) { u.Stdio.Env[2].Value = "${tenant.values.absent}" }), `no value "absent"`},
		"wrong address":   {remote(listen(t, http.NotFoundHandler()).URL), "HTTP 404"},
		"wrong credential": {remote(listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "bad "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		})).URL), `check the upstream's credentials): "bad Bearer [secret]"`},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, test.upstream)
			wantIn(t, awaitReport(t, server, 0, snapshot.UpstreamFailed).Message, `tenant "main"`, test.says)
			server.Connect("main").Fail("whoami", "{}", test.says)
			wantNotIn(t, server.Logs(), "s3cret")
		})
	}
}

func TestUpstreamIsReadyIfItAnswersForAnyTenant(t *testing.T) {
	t.Parallel()
	server := serve(t, process("demo-s3cret")) // it starts only with that token
	report := awaitReport(t, server, 0, snapshot.UpstreamReady)
	want(t, "tools", report.Tools, 3)
	want(t, "tenants with a problem", len(report.TenantProblems), 1)
	wantIn(t, report.TenantProblems["main"], "cannot log in")
	wantIn(t, server.Connect().ToolNames(), "whoami")
	wantNotIn(t, server.Connect("main").ToolNames(), "whoami")
}

// rawRemote is serveRaw over Streamable HTTP.
type rawRemote struct {
	requests inbox
	sessions sync.Map
	stalled  atomic.Bool
}

func (s *rawRemote) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request, invalid := wire.Parse(body)
	if invalid != nil {
		s.requests.note(r.Method, r.Header.Get("Last-Event-Id"))
		if id := r.Header.Get("Last-Event-Id"); id != "" {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\r\ndata: \"id\":%s,\"result\":%s}\r\n\r\n", id, textOf("resumed"))
			return
		}
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	s.requests.note(request.Method, r.Header.Get(wire.HeaderTenant), r.Header.Get(wire.HeaderTenants), r.Header.Get("Authorization"), request.Fields.Text("name"))
	for s.stalled.Load() && r.Context().Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	if request.Method == "initialize" {
		w.Header().Set(wire.HeaderSession, rand.Text())
		s.sessions.Store(w.Header().Get(wire.HeaderSession), true)
	} else if _, known := s.sessions.Load(r.Header.Get(wire.HeaderSession)); !known {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	switch result := rawResult(request); {
	case !request.IsRequest():
		w.WriteHeader(http.StatusAccepted)
	case result != "":
		fmt.Fprint(w, responseTo(request, result))
	default:
		misbehaveRemotely(w, r, request)
	}
}

func misbehaveRemotely(w http.ResponseWriter, r *http.Request, request *wire.Message) {
	how := request.Fields.Object("arguments").Text("how")
	if strings.Contains(how, "stream") {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	huge := func() string { return responseTo(request, textOf(strings.Repeat("x", wire.MaxMessage))) }
	switch how {
	case "stall":
		<-r.Context().Done()
	case "reset":
		panic(http.ErrAbortHandler)
	case "redirect":
		http.Redirect(w, r, "/elsewhere?key=private", http.StatusTemporaryRedirect)
	case "huge reply":
		fmt.Fprint(w, huge())
	case "huge stream":
		fmt.Fprint(w, "data: ", huge(), "\n")
	case "cut stream":
		fmt.Fprint(w, ": hello\n\n")
	case "resumed stream":
		fmt.Fprintf(w, "id: %s\nretry: 1\ndata:\n\n", request.ID)
	case "stream left open":
		fmt.Fprint(w, "data: ", responseTo(request, textOf("done")), "\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	case "log on the stream":
		for _, message := range []string{logMessage("debug", "x"), logMessage("info", "x"), logMessage("error", r.Header.Get("Authorization")[len("Bearer "):]), responseTo(request, textOf("done"))} {
			fmt.Fprint(w, "data: ", message, "\n")
		}
	case "error page":
		http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
	case "not JSON":
		fmt.Fprint(w, "ok")
	case "wrong id":
		fmt.Fprint(w, `{"jsonrpc":"2.0","id":"other","result":{}}`)
	}
}

func TestBadRemoteCostsOneCallAClearError(t *testing.T) {
	t.Parallel()
	for how, says := range map[string]string{
		"stall": "no reply and no progress", "reset": "the request failed", "redirect": `/elsewhere"; redirects are not followed`,
		"huge reply": "limit of 16 MiB", "huge stream": "limit of 16 MiB", "cut stream": "ended before the reply",
		"error page": "HTTP 502", "not JSON": "cannot be read", "wrong id": "not the response to the request",
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			upstream := new(rawRemote)
			spec := remote(listen(t, upstream).URL, shared)
			if how == "stall" {
				impatient(&spec)
			}
			chat := serve(t, spec).Connect("main")
			chat.Fail("act", fmt.Sprintf(`{"how":%q}`, how), `upstream "crm"`, says)
			whoami(t, chat)
			want(t, "times that the call was sent", strings.Count(upstream.requests.String(), " act"), 1)
		})
	}
}

func TestReplyIsTakenFromAStreamThatIsResumedOrLeftOpen(t *testing.T) {
	t.Parallel()
	chat := serve(t, remote(listen(t, new(rawRemote)).URL)).Connect("main")
	want(t, "resumed", chat.Call("act", `{"how":"resumed stream"}`), "resumed")
	want(t, "left open", chat.Call("act", `{"how":"stream left open"}`), "done")
}

func TestForgottenSessionIsReplacedAndItsChatIsTold(t *testing.T) {
	t.Parallel()
	upstream := new(rawRemote)
	address := listen(t, upstream).URL
	own, common := serve(t, remote(address)).Connect("main"), serve(t, remote(address, shared)).Connect("main")
	whoami(t, own)
	whoami(t, common)
	upstream.sessions.Clear()
	own.Fail("whoami", "{}", "forgotten the session")
	whoami(t, own)
	whoami(t, common) // a shared session holds nothing of the chat's, and the server did not act on the call
}

func TestStalledUpstreamNeitherEmptiesTheListNorHoldsItUpAndJoinsLater(t *testing.T) {
	t.Parallel()
	slow := new(rawRemote)
	slow.stalled.Store(true)
	server := serve(t, remote(listen(t, slow).URL, func(u *snapshot.Upstream) { u.Name, u.ToolPrefix = "slow", "slow_" }), process("raw"))
	chat, in := listening(t, server, "chat", "main")
	want(t, "tools", chat.ToolNames(), "list_eva_tenants whoami act mirror")
	want(t, "state", server.App.Report().Upstreams[0].State, snapshot.UpstreamPending)
	whoami(t, chat)
	slow.stalled.Store(false)
	in.await(t, "tools changed")
	wantIn(t, chat.ToolNames(), "slow_whoami")
	awaitReport(t, server, 0, snapshot.UpstreamReady)
}
