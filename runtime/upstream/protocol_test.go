package upstream_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

// inbox is a client that notes what it is told, and answers questions under its name.
type inbox struct {
	name  string
	mu    sync.Mutex
	heard []string
}

func (in *inbox) note(parts ...any) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.heard = append(in.heard, strings.TrimSpace(fmt.Sprintln(parts...)))
}

func (in *inbox) String() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return strings.Join(in.heard, "\n")
}

func (in *inbox) await(t *testing.T, line string) {
	t.Helper()
	apptest.Eventually(t, in.name+" hears "+line, func() bool { return strings.Contains(in.String(), line) })
}

func (in *inbox) options() *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			in.note("progress", r.Params.ProgressToken, r.Params.Message)
		},
		LoggingMessageHandler:  func(_ context.Context, r *mcp.LoggingMessageRequest) { in.note("log", r.Params.Data) },
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { in.note("tools changed") },
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { in.note("updated", r.Params.URI) },
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			in.note("asked", r.Params.Message)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": in.name + ":" + r.Params.Message}}, nil
		},
	}
}

func listening(t *testing.T, server *apptest.Server, name string, tenants ...string) (*apptest.Chat, *inbox) {
	in := &inbox{name: name}
	return dial(t, server, wire.Revision20251125, in.options(), tenants...), in
}

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPromptsResourcesAndCompletionReachTheUpstreamThatHasThem(t *testing.T) {
	forEachKind(t, func(t *testing.T, upstream func(...change) snapshot.Upstream) {
		other := mcp.NewServer(&mcp.Implementation{Name: "other"}, nil)
		other.AddPrompt(&mcp.Prompt{Name: "farewell"}, nil)
		other.AddResourceTemplate(&mcp.ResourceTemplate{Name: "page", URITemplate: "wiki://{page}"}, nil)
		wiki := remote(listen(t, streamableOf(other)).URL, shared, func(u *snapshot.Upstream) { u.Name = "wiki" })
		chat, ctx := serve(t, wiki, upstream()).Connect("main"), t.Context()

		want(t, "instructions", chat.InitializeResult().Instructions, "Инструкция.")
		want(t, "subscribe capability", chat.InitializeResult().Capabilities.Resources.Subscribe, true)
		want(t, "prompts", len(must[*mcp.ListPromptsResult](t)(chat.ListPrompts(ctx, nil)).Prompts), 2)
		want(t, "resources", len(must[*mcp.ListResourcesResult](t)(chat.ListResources(ctx, nil)).Resources), 1)
		want(t, "templates", len(must[*mcp.ListResourceTemplatesResult](t)(chat.ListResourceTemplates(ctx, nil)).ResourceTemplates), 2)
		want(t, "prompt", must[*mcp.GetPromptResult](t)(chat.GetPrompt(ctx, &mcp.GetPromptParams{Name: "greeting"})).Description, "Привет")
		for _, uri := range []string{"crm://notes", "crm://clients/7"} {
			want(t, uri, must[*mcp.ReadResourceResult](t)(chat.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})).Contents[0].Text, "text of "+uri)
		}
		completed := must[*mcp.CompleteResult](t)(chat.Complete(ctx, &mcp.CompleteParams{
			Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "greeting"}, Argument: mcp.CompleteParamsArgument{Name: "a", Value: "b"},
		}))
		want(t, "completion", completed.Completion.Values[0], "b-completed")
		_, err := chat.ReadResource(ctx, &mcp.ReadResourceParams{URI: "none://x"})
		wantIn(t, fmt.Sprint(err), "not found")
	})
}

func TestQuestionsReachTheChatOverEveryTransport(t *testing.T) {
	forEachKind(t, func(t *testing.T, upstream func(...change) snapshot.Upstream) {
		server := serve(t, upstream())
		for name, transport := range map[string]mcp.Transport{
			"streamable": apptest.Streamable(server.URL, apptest.Header("main")), "sse": apptest.SSE(server.URL, apptest.Header("main")), "stdio": server.Stdio("main"),
		} {
			chat := apptest.Dial(t, transport, wire.Revision20251125, (&inbox{name: name}).options())
			want(t, "elicitation", chat.Call("elicit", `{"text":"a b"}`), name+":a;"+name+":b;")
		}
	})
}

func TestChatIsAskedOnlyWhatItCanAnswer(t *testing.T) {
	t.Parallel()
	server := serve(t, process("raw"))
	chat := server.Connect("main")
	for question, answer := range map[string]string{"roots/list": `{\"roots\":[]}`, "sampling/createMessage": "the client does not support sampling"} {
		chat.Call("act", fmt.Sprintf(`{"how":"ask","question":%q}`, question))
		apptest.Eventually(t, question+" is answered", func() bool { return strings.Contains(server.Logs(), answer) })
	}
}

func TestChatsThatShareAnUpstreamGetOnlyTheirOwnRepliesAndProgress(t *testing.T) {
	forEachKind(t, func(t *testing.T, upstream func(...change) snapshot.Upstream) {
		server := serve(t, upstream(shared))
		var chats sync.WaitGroup
		for i := range 6 {
			chat, in := listening(t, server, fmt.Sprint("chat", i), tenants()[i%2].ID)
			chats.Go(func() {
				var wanted []string
				for j := range 10 {
					text := fmt.Sprint(in.name, "-", j)
					result, err := chat.CallTool(t.Context(), &mcp.CallToolParams{Name: "progress", Arguments: map[string]string{"text": text}, Meta: mcp.Meta{"progressToken": "same"}})
					if err != nil || result.Content[0].(*mcp.TextContent).Text != text {
						t.Errorf("%s got %v, %v", text, result, err)
						return
					}
					wanted = append(wanted, "progress same "+text)
				}
				in.await(t, wanted[len(wanted)-1])
				want(t, "progress", in.String(), strings.Join(wanted, "\n"))
			})
		}
		chats.Wait()
	})
}

func TestCancellationStopsOnlyItsOwnCall(t *testing.T) {
	forEachKind(t, func(t *testing.T, upstream func(...change) snapshot.Upstream) {
		server := serve(t, upstream(shared))
		watcher := server.Connect("main")
		var cancels []context.CancelFunc
		var calls sync.WaitGroup
		for range 2 { // both calls have the same id, each in its own chat
			chat := server.Connect("main")
			ctx, cancel := context.WithCancel(t.Context())
			cancels = append(cancels, cancel)
			calls.Go(func() { _, _ = chat.CallTool(ctx, &mcp.CallToolParams{Name: "wait"}) })
		}
		for left := 2; left >= 0; left-- {
			apptest.Eventually(t, fmt.Sprint(left, " calls wait"), func() bool { return watcher.Call("waiting", "{}") == fmt.Sprint(left) })
			cancels[max(left-1, 0)]()
		}
		calls.Wait()
	})
}

func TestEachChatGetsTheLogLevelThatItChoseOnEitherReplica(t *testing.T) {
	t.Parallel()
	for name, upstream := range map[string]snapshot.Upstream{"own process": process("raw"), "shared session": remote(listen(t, new(rawRemote)).URL, shared)} {
		t.Run(name, func(t *testing.T) {
			replicas := apptest.StartReplicas(t, 2, snapshotOf(upstream))
			awaitReport(t, replicas[1], 0, snapshot.UpstreamReady)
			for _, level := range []string{"debug", "warning"} {
				chat := openRaw(t, replicas[0], wire.Revision20251125, "main")
				wantIn(t, chat.post("logging/setLevel", fmt.Sprintf(`{"level":%q}`, level)).Body, `"result":{}`)
				chat.url = replicas[1].URL
				heard := chat.call("act", `{"how":"log on the stream"}`)
				wantIn(t, heard, `"data":"error [secret]"`)
				for _, line := range []string{"debug", "info"} {
					want(t, line+" line at level "+level, strings.Contains(heard, `"data":"`+line), level == "debug")
				}
			}
		})
	}
}

func TestUpstreamIsToldTheLogLevel(t *testing.T) {
	t.Parallel()
	older := serve(t, process("raw"))
	for _, server := range []*apptest.Server{older, serve(t, statelessOnly(t))} {
		chat := openRaw(t, server, wire.Revision20251125, "main")
		wantIn(t, chat.post("logging/setLevel", `{"level":"loud"}`).Body, "must be one of debug")
		chat.post("logging/setLevel", `{"level":"alert"}`)
		if server != older {
			wantIn(t, chat.call("meta", "{}"), wire.MetaLogLevel+":alert")
			continue
		}
		chat.call("whoami", "{}")
		apptest.Eventually(t, "the process is told", func() bool { return strings.Contains(server.Logs(), "level: alert") })
	}
}

func TestWhatASharedProcessCannotTieToACallReachesNoChat(t *testing.T) {
	t.Parallel()
	for name, use := range map[string]func(*apptest.Chat){
		"after another chat's call":         func(chat *apptest.Chat) { whoami(t, chat) },
		"after another chat's subscription": func(chat *apptest.Chat) { check(t, chat.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "a://b"})) },
	} {
		server := serve(t, process("raw", shared))
		first, firstInbox := listening(t, server, "first", "main")
		second, secondInbox := listening(t, server, "second", "main")
		use(first)
		second.Call("act", `{"how":"log and ask"}`) // for all we know, it is late work for the first chat
		apptest.Eventually(t, "the question is refused "+name, func() bool { return strings.Contains(server.Logs(), "cannot be tied to a call") })
		wantIn(t, server.Logs(), "private words")
		want(t, "what the chats heard "+name, firstInbox.String()+secondInbox.String(), "")
	}
}

func TestQuestionsOnASharedSessionReachTheirOwnChats(t *testing.T) {
	t.Parallel()
	server := serve(t, kinds["streamable"](t, shared))
	var chats sync.WaitGroup
	for i := range 8 {
		chat, in := listening(t, server, fmt.Sprint("chat", i), "main")
		chats.Go(func() {
			answer, _ := chat.Try("elicit", fmt.Sprintf(`{"text":%q}`, in.name))
			want(t, "answer", answer, in.name+":"+in.name+";")
		})
	}
	chats.Wait()
}

func TestResourceUpdatesReachOnlySubscribers(t *testing.T) {
	t.Parallel()
	for name, upstream := range map[string]snapshot.Upstream{
		"stdio": process("sdk", shared), "streamable": kinds["streamable"](t, shared), "sse": kinds["sse"](t, shared), "stateless": statelessOnly(t, shared),
	} {
		t.Run(name, func(t *testing.T) {
			server, ctx := serve(t, upstream), t.Context()
			stays, staysInbox := listening(t, server, "stays", "main")
			leaves, leavesInbox := listening(t, server, "leaves", "main")
			modernInbox := &inbox{name: "stateless"}
			modern := dial(t, server, wire.Revision20260728, modernInbox.options(), "main")
			for _, chat := range []*apptest.Chat{stays, leaves, modern} {
				check(t, chat.Subscribe(ctx, &mcp.SubscribeParams{URI: "crm://notes"}))
			}
			check(t, leaves.Subscribe(ctx, &mcp.SubscribeParams{URI: "crm://clients/1"}))
			check(t, leaves.Unsubscribe(ctx, &mcp.UnsubscribeParams{URI: "crm://notes"}))
			stays.Call("touch", `{"text":"crm://notes"}`)
			staysInbox.await(t, "updated crm://notes")
			apptest.Eventually(t, "the stateless chat hears", func() bool {
				modern.Call("touch", `{"text":"crm://notes"}`)
				return strings.Contains(modernInbox.String(), "updated crm://notes")
			})
			stays.Call("touch", `{"text":"crm://clients/1"}`)
			leavesInbox.await(t, "updated crm://clients/1")
			wantNotIn(t, leavesInbox.String(), "crm://notes")
			wantNotIn(t, staysInbox.String(), "crm://clients/1")
		})
	}
}

func TestSubscriptionOutlastsItsProcess(t *testing.T) {
	t.Parallel()
	s := snapshotOf(process("sdk"))
	server := apptest.Start(t, s)
	chat, in := listening(t, server, "chat", "main")
	check(t, chat.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "crm://notes"}))
	old := whoami(t, chat)
	s.Tenants[1].Values["secretToken"] = snapshot.Value{Text: "rotated"}
	server.Load(s)
	awaitEnd(t, old)
	apptest.Eventually(t, "updates come again", func() bool {
		chat.Call("touch", `{"text":"crm://notes"}`)
		return strings.Contains(in.String(), "updated crm://notes")
	})
}

func TestChangedToolsShowToThoseWhoShareTheProcess(t *testing.T) {
	t.Parallel()
	for name, sharing := range map[string]bool{"Chat": false, "Tenant": true} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, process("sdk", func(u *snapshot.Upstream) { u.SharedByTenant = sharing }))
			chat, in := listening(t, server, "chat", "main")
			has := func(chat *apptest.Chat) bool { return slices.Contains(strings.Fields(chat.ToolNames()), "fresh") }
			chat.Call("grow", "{}")
			in.await(t, "tools changed")
			want(t, "listed in the chat", has(chat), true)
			want(t, "call", chat.Call("fresh", "{}"), "new")
			want(t, "listed in another chat", has(server.Connect("main")), sharing)
			want(t, "listed for another tenant", has(server.Connect("demo")), false)
		})
	}
}

func TestUnknownFieldsLargeIntegersAndMetaArriveUnchanged(t *testing.T) {
	t.Parallel()
	for name, upstream := range map[string]snapshot.Upstream{"stdio": process("raw"), "http": remote(listen(t, new(rawRemote)).URL)} {
		t.Run(name, func(t *testing.T) {
			chat := openRaw(t, serve(t, upstream), wire.Revision20251125, "main")
			const params = `{"name":"mirror","arguments":{"n":12345678901234567890,"f":1.10,"s":"\u041e<>"},"_meta":{"k":[1e400]},"future":true}`
			wantIn(t, chat.post("tools/call", params).Body, `"x-params":`+params)
			wantIn(t, chat.post("tools/list", "{}").Body, `"x-unknown":12345678901234567890`)
			wantIn(t, chat.post("vendor/method", `{"a":1}`).Body, `"x-params":{"a":1}`)
			large := `"` + strings.Repeat(`Отчёт \"за\" период\n`, 20_000) + `"`
			wantIn(t, chat.call("mirror", "{\n\"query\":"+large+"}"), large)
		})
	}
}

func TestUpstreamErrorsKeepTheirCodeAndDataButNoSecret(t *testing.T) {
	t.Parallel()
	chat := openRaw(t, serve(t, process("raw")), wire.Revision20251125, "main")
	wantIn(t, chat.call("act", `{"how":"fail"}`), `{"code":-32099,"message":"bad token [secret]","data":{"n":12345678901234567890}}`)
	wantIn(t, chat.call("act", `{"result":{"isError":true,"content":[{"type":"text","text":"401 for main-s3cret"}]}}`), "401 for [secret]")
}
