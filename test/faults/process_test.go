//go:build interop

package faults

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/wire"
	"evamcp.dev/operator/test/servetest"
)

const half = 1 << 20

// startUpload sends half a file. Calling finish sends the rest, and returns the reply.
func (r *rig) startUpload(u upload) (finish func() string) {
	r.t.Helper()
	file, writer := io.Pipe()
	reply := make(chan string, 1)
	go func() { reply <- u.send(r.t, file); _ = file.Close() }()
	if _, err := writer.Write(make([]byte, half)); err != nil {
		r.t.Fatal(err)
	}
	apptest.Eventually(r.t, "the upload reaches the disk", func() (arrived bool) {
		_ = filepath.Walk(r.DataDir, func(_ string, info os.FileInfo, err error) error {
			arrived = arrived || err == nil && info.Size() > half/4
			return nil
		})
		return arrived
	})
	return func() string {
		_, _ = writer.Write(make([]byte, half))
		_ = writer.Close()
		return await(r.t, reply)
	}
}

func TestKillDuringACallAStreamAndAnUpload(t *testing.T) {
	r := newRig(t)
	chat, pair := r.connect("demo"), apptest.Dial(t, apptest.SSE(r.URL, headerFor(r.Server, "demo")), wire.Revision20251125, nil)
	survivor, _ := openSession(t, r.Server, "demo")
	u := r.reserve(chat)
	calls, finish := []<-chan string{r.startWaiting(chat), r.startWaiting(pair)}, r.startUpload(u)

	r.Kill()
	for _, call := range calls {
		if outcome := await(t, call); outcome == "released" || outcome == "" {
			t.Errorf("a call gave %q", outcome)
		}
	}
	if reply := finish(); accepted(reply) {
		t.Errorf("the upload got %s", reply)
	}

	r.Restart()
	if _, reply := survivor.call("size", u.argument()); !strings.Contains(reply, `"isError":true`) {
		t.Errorf("half a file can be used: %s", reply)
	}
	if reply := u.send(t, bytes.NewReader(make([]byte, 2*half))); !accepted(reply) {
		t.Errorf("the second attempt got %s", reply)
	}
	if _, reply := survivor.call("size", u.argument()); !strings.Contains(reply, fmt.Sprintf(`{"size":%d}`, 2*half)) || len(r.arrived) > 0 {
		t.Errorf("the session gave %s, and %d calls were repeated", reply, len(r.arrived))
	}
}

func TestStopFinishesACallAndAnUpload(t *testing.T) {
	r := newRig(t)
	chat := r.connect("demo")
	u := r.reserve(chat)
	call, finish := r.startWaiting(chat), r.startUpload(u)
	var stopping sync.WaitGroup
	stopping.Go(r.Stop)
	apptest.Eventually(t, "the server is stopping", func() bool {
		return apptest.Do(t, http.MethodGet, r.AdminURL+"/readyz", nil, "").Status != http.StatusOK
	})
	close(r.release)
	if outcome, reply := await(t, call), finish(); outcome != "released" || !accepted(reply) {
		t.Errorf("the call gave %q, and the upload %s", outcome, reply)
	}
	stopping.Wait()
	r.Restart()
	if size := r.connect("demo").Call("size", u.argument()); size != fmt.Sprintf(`{"size":%d}`, 2*half) {
		t.Errorf("got %s", size)
	}
}

func TestS9_TenantGoesInTheMiddleOfACallAndAnUpload(t *testing.T) {
	for name, gone := range map[string]string{"suspended": tenantManifest("demo", "suspended: true"), "deleted and recreated": ""} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			chat := r.connect("demo")
			old, _ := openSession(t, r.Server, "demo")
			whole, cut := r.reserve(chat), r.reserve(chat)
			whole.send(t, strings.NewReader("файл"))
			call, bystander, finish := r.startWaiting(chat), r.startWaiting(r.connect("main")), r.startUpload(cut)

			r.Reload(r.spec + tenantManifest("main", "") + gone)
			if outcome, reply := await(t, call), finish(); !strings.Contains(outcome, "suspended or deleted") || accepted(reply) {
				t.Errorf("the call gave %q, and the upload %s", outcome, reply)
			}
			close(r.release)
			if outcome := await(t, bystander); outcome != "released" {
				t.Errorf("another tenant's call gave %q", outcome)
			}

			r.Reload(r.spec + bothTenants)
			status, _ := old.call("whoami", "{}")
			_, lostFile := r.connect("demo").Try("size", whole.argument())
			if resumed := gone != ""; (status == http.StatusOK) != resumed || lostFile == resumed {
				t.Errorf("the old session got %d; the file is lost: %v", status, lostFile)
			}
		})
	}
}

func TestFullDiskRefusesAnUploadAndRecovers(t *testing.T) {
	t.Parallel()
	// The fifth argument of evamcp is its data directory. The token file is there too, out of the test's sight.
	wrapper := filepath.Join(t.TempDir(), "on-a-small-disk")
	script := `#!/bin/sh
exec unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=4m tmpfs "$5" && exec "$0" "$@"' '` + servetest.Binary(t) + `' "$@"`
	if err := os.WriteFile(wrapper, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	r := newRigOf(t, wrapper, "  auth: {mode: None}\n")
	chat := r.connect("demo")
	kept, u := r.reserve(chat), r.reserve(chat)
	kept.send(t, strings.NewReader("12345"))
	if reply := u.send(t, bytes.NewReader(make([]byte, 4*half))); !strings.HasPrefix(reply, "507") || !strings.Contains(reply, "full") {
		t.Errorf("an upload to a full disk got %s", reply)
	}
	chat.Fail("size", u.argument())
	if reply := u.send(t, bytes.NewReader(make([]byte, 2*half))); !accepted(reply) || chat.Call("size", kept.argument()) != `{"size":5}` {
		t.Errorf("a file that fits got %s, or an earlier one was lost", reply)
	}
}

func TestSlowClientsDoNotHoldOthersUp(t *testing.T) {
	r := newRig(t)
	dial := func(start string) net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(r.Origin, "http://"))
		if err == nil {
			t.Cleanup(func() { _ = conn.Close() })
			_, err = io.WriteString(conn, start)
		}
		if err != nil {
			t.Fatal(err)
		}
		return conn
	}
	greedy, _ := openSession(t, r.Server, "demo")
	var head bytes.Buffer
	head.WriteString("POST /mcp HTTP/1.1\r\nHost: a\r\n")
	if err := greedy.header.Write(&head); err != nil {
		t.Fatal(err)
	}
	before := metric(t, r.Server, "go_memstats_heap_inuse_bytes")
	var halfHeaders []net.Conn
	for range 200 {
		halfHeaders = append(halfHeaders, dial(head.String()))
		dial(fmt.Sprintf("%sContent-Length: %d\r\n\r\n{", &head, wire.MaxMessage))
	}
	big := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"` + strings.Repeat("я", 4<<20) + `"}}}`
	dial(fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", &head, len(big), big)) // and never reads the reply

	if got := r.connect("main").Call("whoami", ""); got != "main" {
		t.Errorf("got %q", got)
	}
	if grown := metric(t, r.Server, "go_memstats_heap_inuse_bytes") - before; grown > 200<<20 {
		t.Errorf("bodies that were only announced took %.0f MiB", grown/(1<<20))
	}
	if err := halfHeaders[0].SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	if _, err := io.Copy(io.Discard, halfHeaders[0]); err != nil {
		t.Errorf("a client that never ends its headers was kept: %v", err)
	}
}

func TestAbandonedChatsLeaveNothingBehind(t *testing.T) {
	const chats, clients, withStream = 100_000, 8, 100
	r := newRig(t)
	abandon := func(n int) {
		var running sync.WaitGroup
		for range clients {
			running.Go(func() {
				for i := range n / clients {
					s, opened := openSession(t, r.Server, "demo")
					if _, reply := s.call("shared_who", "{}"); !opened || !strings.Contains(reply, `"text":"demo`) {
						t.Errorf("a chat got %s", reply)
						return
					}
					if i%withStream == 0 {
						dropStream(t, s)
					}
				}
			})
		}
		running.Wait()
	}
	abandon(chats / 100)
	// The size of the next collection follows from the live heap at the last.
	goroutines, heap := metric(t, r.Server, "go_goroutines"), metric(t, r.Server, "go_memstats_next_gc_bytes")
	abandon(chats)
	apptest.Eventually(t, "the streams are gone", func() bool { return metric(t, r.Server, "evamcp_open_streams") == 0 })
	apptest.Eventually(t, "goroutines and memory are back at their idle level", func() bool {
		return metric(t, r.Server, "go_goroutines") <= goroutines+clients && metric(t, r.Server, "go_memstats_next_gc_bytes") <= heap+4<<20
	})
	t.Logf("goroutines: %v, then %v; heap goal: %.1f MiB, then %.1f MiB",
		goroutines, metric(t, r.Server, "go_goroutines"), heap/(1<<20), metric(t, r.Server, "go_memstats_next_gc_bytes")/(1<<20))
}

// dropStream opens a session's stream, and cuts the connection.
func dropStream(t *testing.T, s *session) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url, nil)
	if err != nil {
		t.Error(err)
		return
	}
	response, err := s.client.Do(request)
	if err != nil {
		t.Error(err)
		return
	}
	if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Errorf("the stream got %s", response.Status)
	}
}
