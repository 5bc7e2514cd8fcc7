//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/wire"
	"evamcp.dev/operator/test/servetest"
)

// cost repeats an operation on four goroutines for a second, and returns the processes' CPU time for each.
func cost(b *testing.B, operation func() bool, pids ...int) (result loadResult) {
	b.Helper()
	used := func() (total time.Duration) {
		for _, pid := range pids {
			total += cpuTime(b, pid)
		}
		return total
	}
	if !operation() {
		b.Fatal("the operation gives a wrong result")
	}
	var mu sync.Mutex
	var latencies []float64
	var clients sync.WaitGroup
	before, deadline := used(), time.Now().Add(time.Second)
	for range 4 {
		clients.Go(func() {
			for start := time.Now(); start.Before(deadline); start = time.Now() {
				if !operation() {
					b.Error("the operation gives a wrong result")
					return
				}
				mu.Lock()
				latencies = append(latencies, float64(time.Since(start).Microseconds()))
				mu.Unlock()
			}
		})
	}
	clients.Wait()
	return loadResult{CPU: float64((used() - before).Microseconds()) / float64(len(latencies)), P99: quantile(latencies, 0.99)}
}

// twoSizes records an operation's cost at a usual size and at ten times that.
func twoSizes(path, unit string, usual int, measure func(size int) loadResult) {
	small, large := measure(usual), measure(10*usual)
	record(row{Path: path, Measured: fmt.Sprintf("%d %s: %v; %d %s: %v", usual, unit, small, 10*usual, unit, large)})
}

// echoes returns an operation that echoes so many KiB of a table, which is unlike the text that the targets use.
func echoes(chat *apptest.Chat, kib int) func() bool {
	const line = "1042;ООО «Вектор» & <Co>;C:\\Счета\\7.pdf;12 500,00 ₽\t🧾\r\n"
	text := strings.Repeat(line, kib<<10/len(line))
	arguments := `{"text":` + string(wire.AppendText(nil, text)) + `}`
	return func() bool { got, failed := chat.Try("echo", arguments); return !failed && got == text }
}

func (e endpoint) chat(b *testing.B, revision wire.Revision, tenants ...string) *apptest.Chat {
	return apptest.Dial(b, apptest.Streamable(e.url, apptest.Header(tenants...)), revision, nil)
}

func BenchmarkTransports(b *testing.B) {
	spec := stdioSpec(b, "Tenant")
	server := startRuntime(b, spec, 2)
	measure := func(path string, chat *apptest.Chat, pids ...int) {
		twoSizes("A relayed call "+path, "KiB", 4, func(kib int) loadResult { return cost(b, echoes(chat, kib), pids...) })
	}
	measure("over Streamable HTTP", server.chat(b, wire.Revision20251125, "t0"), server.pid)
	measure("in revision 2026-07-28", server.chat(b, wire.Revision20260728, "t0"), server.pid)
	measure("over SSE", apptest.Dial(b, apptest.SSE(server.url, apptest.Header("t0")), wire.Revision20251125, nil), server.pid)

	file := yamlFile(b, serverManifest(spec, 2))
	stdio := exec.CommandContext(b.Context(), servetest.Binary(b), "serve", "--stdio", "-f", file, "--data-dir", b.TempDir())
	stdio.Env = append(stdio.Environ(), wire.EnvTenant+"=t0")
	chat := apptest.Dial(b, &mcp.CommandTransport{Command: stdio}, wire.Revision20251125, nil)
	measure("over stdio", chat, stdio.Process.Pid)

	home, other := startRuntime(b, stdioSpec(b, "Chat"), 2), startRuntime(b, stdioSpec(b, "Chat"), 2)
	client := apptest.HTTPClient(apptest.Header("t0"))
	client.Transport = elsewhere{client.Transport, other.url}
	chat = apptest.Dial(b, &mcp.StreamableClientTransport{Endpoint: home.url, HTTPClient: client}, wire.Revision20251125, nil)
	measure("forwarded between two replicas (CPU of both)", chat, home.pid, other.pid)
}

// elsewhere sends every request after the handshake to another replica.
type elsewhere struct {
	inner http.RoundTripper
	url   string
}

func (e elsewhere) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	if r.Header.Get(wire.HeaderSession) != "" {
		r = r.Clone(r.Context())
		if r.URL, err = url.Parse(e.url); err != nil {
			return nil, err
		}
	}
	return e.inner.RoundTrip(r)
}

func BenchmarkLists(b *testing.B) {
	post := func(server endpoint, header http.Header, body, want string) loadResult {
		return cost(b, func() bool {
			return strings.Contains(apptest.Do(b, http.MethodPost, server.url, header, body).Body, want)
		}, server.pid)
	}
	call := func(tool, arguments string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `}}`
	}
	twoSizes("`tools/list`", "tools", 50, func(tools int) loadResult {
		return post(startRuntime(b, manyTools(tools), 2), apptest.Header("t0"), `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, fmt.Sprint("tool_", tools-2))
	})
	twoSizes("`list_eva_tenants`", "tenants", 1000, func(tenants int) loadResult {
		return post(startRuntime(b, resultSpec, tenants), apptest.Header(), call(wire.CatalogTool, "{}"), fmt.Sprint("Организация ", tenants-1))
	})
	across := startRuntime(b, httpSpec(startEchoBackend(b))+"\n      acrossTenants: true", 1000)
	twoSizes("An `http` tool with `acrossTenants`", "tenants", 100, func(tenants int) loadResult {
		ids := make([]string, tenants)
		for i := range ids {
			ids[i] = fmt.Sprint("t", i)
		}
		return post(across, apptest.Header(ids...), call("echo", `{"text":"выручка"}`), fmt.Sprintf(`"Организация %d","result":"выручка"`, tenants-1))
	})
}
