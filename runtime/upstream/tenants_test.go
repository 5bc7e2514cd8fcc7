package upstream_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

func TestS10_UpstreamIsToldTheTenantsAndGetsTheirCredential(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"stdio", "streamable"} {
		server := serve(t, kinds[kind](t))
		for ids, claim := range map[string][]string{"main": {"main"}, "demo,main": {"demo", "main", "unknown"}} {
			who := whoami(t, server.Connect(claim...))
			want(t, kind, [3]string{who.Tenant, who.Tenants, who.Token}, [3]string{claim[0], ids, claim[0] + "-s3cret"})
		}
	}
}

func TestT3_UpstreamOfAServerWithoutTenantsIsToldNone(t *testing.T) {
	t.Parallel()
	upstream := process("raw")
	upstream.Stdio.Env = upstream.Stdio.Env[:2]
	who := whoami(t, apptest.Start(t, apptest.Snapshot(snapshot.Program{Upstreams: []snapshot.Upstream{upstream}})).Connect("main"))
	want(t, "tenants", who.Tenant+who.Tenants, "")
}

func TestSharingDecidesWhichChatsHaveOneInstance(t *testing.T) {
	forEachKind(t, func(t *testing.T, upstream func(...change) snapshot.Upstream) {
		instance := func(chat *apptest.Chat) string { who := whoami(t, chat); return fmt.Sprint(who.PID, who.Session) }
		own, common := serve(t, upstream()), serve(t, upstream(shared))
		chat := own.Connect("main")
		want(t, "a chat keeps its instance", instance(chat), instance(chat))
		want(t, "Chat: two chats share", instance(chat) == instance(own.Connect("main")), false)
		first := instance(common.Connect("main"))
		want(t, "Tenant: two chats share", first == instance(common.Connect("main")), true)
		want(t, "Tenant: two tenants share", first == instance(common.Connect("demo")), false)
		want(t, "Tenant: two allowed lists share", first == instance(common.Connect("main", "demo")), false)
	})
}

func TestChatsThatOnlyListStartOneProcessForEachTenant(t *testing.T) {
	t.Parallel()
	for name, upstream := range map[string]snapshot.Upstream{"Chat": process("raw"), "Tenant": process("raw", shared)} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, upstream)
			wave := func() {
				var chats sync.WaitGroup
				for i := range 100 {
					chats.Go(func() {
						chat := openRaw(t, server, wire.Revision20251125, tenants()[i%2].ID, tenants()[i/2%2].ID)
						wantIn(t, chat.post("tools/list", "{}").Body, `"whoami"`)
					})
				}
				chats.Wait()
			}
			if wave(); name == "Chat" {
				apptest.Eventually(t, "the processes that gave the lists have stopped", func() bool { return processes(t, server) == 0 })
			}
			wave()
			want(t, "processes started by 200 chats", strings.Count(server.Logs(), "raw server started"), 2)
		})
	}
}

func TestListsAreFetchedAsTheTenantAlone(t *testing.T) {
	t.Parallel()
	upstream := new(rawRemote)
	server := serve(t, remote(listen(t, upstream).URL))
	server.Connect("demo", "main").ToolNames()
	wantIn(t, upstream.requests.String(), "tools/list demo demo Bearer demo-s3cret")
	wantNotIn(t, upstream.requests.String(), "demo,main", apptest.Token)
}

func TestProcessStops(t *testing.T) {
	t.Parallel()
	for name, cause := range map[string]func(*apptest.Server, *snapshot.Snapshot, *apptest.Chat){
		"when its chat ends": func(_ *apptest.Server, _ *snapshot.Snapshot, chat *apptest.Chat) { _ = chat.Close() },
		"when it is idle": func(server *apptest.Server, s *snapshot.Snapshot, _ *apptest.Chat) {
			s.Program.Upstreams[0].IdleTimeout = time.Millisecond
			server.Load(s)
		},
		"when its command changes": func(server *apptest.Server, s *snapshot.Snapshot, _ *apptest.Chat) {
			s.Program.Upstreams[0].Stdio.Command = append(s.Program.Upstreams[0].Stdio.Command, "-v")
			server.Load(s)
		},
		"when its upstream is removed": func(server *apptest.Server, _ *snapshot.Snapshot, _ *apptest.Chat) { server.Load(snapshotOf()) },
		"when the runtime does":        func(server *apptest.Server, _ *snapshot.Snapshot, _ *apptest.Chat) { server.Stop() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := snapshotOf(process("raw"))
			server := apptest.Start(t, s)
			chat := server.Connect("main")
			who := whoami(t, chat)
			cause(server, s, chat)
			awaitEnd(t, who)
		})
	}
}

func TestAbandonedChatsLeaveNoRemoteSession(t *testing.T) {
	t.Parallel()
	upstream := new(rawRemote)
	server := serve(t, remote(listen(t, upstream).URL, func(u *snapshot.Upstream) { u.IdleTimeout = 100 * time.Millisecond }))
	for range 20 {
		wantIn(t, openRaw(t, server, wire.Revision20251125, "main").call("whoami", "{}"), "PID")
	}
	apptest.Eventually(t, "every session is ended", func() bool {
		return strings.Count(upstream.requests.String(), http.MethodDelete) == strings.Count(upstream.requests.String(), "initialize ")
	})
}

func TestOnlyAValueThatTheProcessUsesRestartsIt(t *testing.T) {
	t.Parallel()
	s := snapshotOf(process("raw", shared))
	server := apptest.Start(t, s)
	main, demo := server.Connect("main"), server.Connect("demo")
	before, bystander := whoami(t, main), whoami(t, demo)

	s.Tenants[1].Values["other"], s.Tenants[1].Name = snapshot.Value{Text: "x"}, "Основной"
	s.Program.Upstreams[0].Tools.Deny = []string{"act"}
	server.Load(s)
	want(t, "after other changes", whoami(t, main), before)
	wantNotIn(t, main.ToolNames(), "act")

	s.Tenants[1].Values["secretToken"] = snapshot.Value{Text: "rotated\n", Secret: true}
	server.Load(s)
	want(t, "token", whoami(t, main).Token, "rotated")
	awaitEnd(t, before)
	want(t, "another tenant's process", whoami(t, demo), bystander)
}

func TestS9_SuspendingATenantEndsItsCallsAndProcessesAlone(t *testing.T) {
	t.Parallel()
	s := snapshotOf(process("raw"))
	server := apptest.Start(t, s)
	demo, main, both := server.Connect("demo"), server.Connect("main"), server.Connect("main", "demo")
	suspended, bystander, wide := whoami(t, demo), whoami(t, main), whoami(t, both)
	var call sync.WaitGroup
	call.Go(func() { demo.Fail("act", `{"how":"hang"}`, "suspended") })
	apptest.Eventually(t, "the call has begun", func() bool { return strings.Contains(server.Logs(), "acting with") })

	s.Tenants = s.Tenants[1:]
	server.Load(s)
	call.Wait()
	awaitEnd(t, suspended)
	awaitEnd(t, wide)
	want(t, "another tenant's process", whoami(t, main), bystander)
	want(t, "the allowed list of a chat that had the tenant", whoami(t, both).Tenants, "main")
}

func TestLongestIdleProcessMakesRoomAndNoTenantTakesEverySlot(t *testing.T) {
	t.Parallel()
	server := serve(t, process("sdk", func(u *snapshot.Upstream) { u.MaxProcesses = 4 }))
	chats := []*apptest.Chat{server.Connect("main"), server.Connect("main"), server.Connect("main"), server.Connect("main")}
	var whos []identity
	for _, chat := range chats {
		whos = append(whos, whoami(t, chat))
	}
	want(t, "the longest idle process lives", alive(whos[0].PID), false)
	for i, chat := range chats[1:] {
		want(t, "a younger process", whoami(t, chat), whos[i+1])
		go chat.Try("wait", "{}")
		apptest.Eventually(t, "the call waits", func() bool { return chat.Call("waiting", "{}") == "1" })
	}
	chats[0].Fail("whoami", "{}", "share", "4 processes (maxProcesses)", "try again")
	want(t, "another tenant", whoami(t, server.Connect("demo")).Tenant, "demo")
}

func TestProcessThatOutgrowsThePodIsStoppedAlone(t *testing.T) {
	t.Parallel()
	server := apptest.Start(t, snapshotOf(process("raw")), func(o *app.Options) { o.MemoryLimit = 384 << 20 })
	demo := server.Connect("demo")
	bystander := whoami(t, demo)
	server.Connect("main").Fail("act", `{"how":"eat memory"}`, "running out of memory", "pod.resources")
	want(t, "another tenant's process", whoami(t, demo), bystander)
}

func TestProcessCannotReadTheRuntimesFilesOrAnotherTenants(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Fatal("the sandbox needs Linux")
	}
	secrets, open := t.TempDir(), filepath.Join(t.TempDir(), "open.txt")
	server := apptest.Start(t, snapshotOf(process("sdk")), func(o *app.Options) { o.Hidden = []string{secrets} })
	main, demo := server.Connect("main"), server.Connect("demo")
	demo.Call("write", `{"text":"demo's own"}`)
	other := whoami(t, demo)
	files := []string{filepath.Join(secrets, "snapshot"), filepath.Join(server.Options.FilesDir, "stored")}
	for _, file := range append(files, open) {
		check(t, os.WriteFile(file, []byte("x"), 0o600))
	}
	main.Call("read", fmt.Sprintf(`{"path":%q}`, open))
	for _, file := range append(files, filepath.Join(other.Dir, "отчёт.txt"), fmt.Sprintf("/proc/%d/environ", other.PID), fmt.Sprintf("/proc/%d/environ", os.Getpid())) {
		main.Fail("read", fmt.Sprintf(`{"path":%q}`, file), "permission denied")
	}
}
