//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const echoTool = `
    - name: echo
      description: Returns text.
      inputSchema: {type: object, properties: {text: {type: string}}, required: [text]}`

const resultSpec = "  tools:" + echoTool + "\n      result: ${args.text}"

func httpSpec(backend string) string {
	return fmt.Sprintf("  httpBackends: [{name: api, baseUrl: %q}]\n  tools:", backend) + echoTool + `
      http: {backend: api, method: POST, path: /echo, json: {text: "${args.text}"}}
      result: ${response.body.text}`
}

func stdioSpec(b *testing.B, sharing string) string {
	return fmt.Sprintf("  upstreams: [{name: echo, sharing: %s, stdio: {command: [%q, echo-stdio]}}]", sharing, program(b, "test/bench/mcpload"))
}

func remoteSpec(url, sharing string) string {
	return fmt.Sprintf("  upstreams: [{name: echo, sharing: %s, remote: {url: %q}}]", sharing, url)
}

// comparison is a row whose figure is the baseline's CPU time for each operation over ours.
type comparison struct {
	path   string
	flags  workload
	target float64 // 0 for none
}

func compare(b *testing.B, baselineName string, baseline, ours endpoint, comparisons ...comparison) {
	b.Helper()
	for _, c := range comparisons {
		theirCost, ourCost, ratio := sideBySide(b, c.flags, baseline, ours)
		r := row{Path: c.path, Baseline: baselineName + ": " + theirCost.String(), Measured: fmt.Sprintf("**%.2f×**: %v", ratio, ourCost)}
		if c.target > 0 {
			r.Target, r.Met = fmt.Sprintf("%g×", c.target), ratio >= c.target
		}
		record(r)
	}
}

func compareUpstream(b *testing.B, kind string, smallTarget float64, baseline endpoint, spec func(sharing string) string) {
	b.Helper()
	compare(b, "plaingateway", baseline, startRuntime(b, spec("Tenant"), 2),
		comparison{"64 B call to " + kind, smallCalls, smallTarget},
		comparison{"256 KiB call to " + kind, largeCalls, 15},
		comparison{"256 KiB of Cyrillic, quotes and line breaks to " + kind, mixedCalls, 8},
		comparison{"A whole short chat with " + kind, shortChats, 2})
	compare(b, "plaingateway", baseline, startRuntime(b, spec("Chat"), 2),
		comparison{"64 B call to " + kind + ", `sharing: Chat`", smallCalls, 0},
		comparison{"A whole short chat with " + kind + ", `sharing: Chat`", shortChats, 0})
}

func BenchmarkStdioUpstream(b *testing.B) {
	baseline := startBaseline(b, "plaingateway", program(b, "test/bench/mcpload"), "echo-stdio")
	compareUpstream(b, "a stdio upstream", 2.5, baseline, func(sharing string) string { return stdioSpec(b, sharing) })
}

func BenchmarkHTTPUpstream(b *testing.B) {
	url := startEchoUpstream(b)
	compareUpstream(b, "an HTTP upstream", 2, startBaseline(b, "plaingateway", "-http", url), func(sharing string) string { return remoteSpec(url, sharing) })
}

func BenchmarkResultTool(b *testing.B) {
	compare(b, "plaingateway's own echo", startBaseline(b, "plaingateway"), startRuntime(b, resultSpec, 2),
		comparison{"A `result` tool, 64 B", smallCalls, 1.5},
		comparison{"A `result` tool, 256 KiB", largeCalls, 0})
}

func BenchmarkHTTPTool(b *testing.B) {
	backend := startEchoBackend(b)
	compare(b, "by hand on mcp-go", startBaseline(b, "plainresttool", "-backend", backend+"/echo"), startRuntime(b, httpSpec(backend), 2),
		comparison{"An `http` tool, 64 B", smallCalls, 1.5},
		comparison{"An `http` tool, 256 KiB", largeCalls, 3})
}

func manyTools(n int) string {
	var spec strings.Builder
	spec.WriteString(resultSpec)
	for i := range n - 1 {
		fmt.Fprintf(&spec, "%s\n      result: {n: %d, text: '${args.text}'}", strings.Replace(echoTool, "echo", fmt.Sprint("tool_", i), 1), i)
	}
	return spec.String()
}

func BenchmarkManyTenantsAndTools(b *testing.B) {
	many, few, ratio := sideBySide(b, smallCalls, startRuntime(b, manyTools(500), 10000), startRuntime(b, resultSpec, 2))
	more := (ratio - 1) * 100
	record(row{
		Path: "A call on a server with 10,000 tenants and 500 tools", Baseline: "2 tenants and 1 tool: " + few.String(),
		Measured: fmt.Sprintf("**%+.0f%%**: %v", more, many), Target: "within 10%", Met: more <= 10,
	})
}

// settleTime is enough for a runtime to see that it is idle, and to return memory.
const settleTime = 10 * time.Second

func recordIdle(path string, mib float64) {
	record(row{Path: path, Measured: fmt.Sprintf("**%.0f MiB** resident", mib), Target: "32 MiB", Met: mib <= 32})
}

func BenchmarkIdle(b *testing.B) {
	const chats = 10000
	server := startRuntime(b, stdioSpec(b, "Tenant"), 2)
	server.load(b, shortChats)
	server.load(b, largeCalls)
	time.Sleep(settleTime)
	recordIdle("An idle runtime, after full load", residentMiB(b, server.pid))

	result := server.load(b, workload{"-mode", "idle", "-n", fmt.Sprint(chats), "-t", "1m"})
	if result.Streams != chats {
		b.Fatalf("only %d streams were opened; raise the limit of open files", result.Streams)
	}
	record(row{
		Path:     "An idle chat with its stream open, at 10,000 chats",
		Measured: fmt.Sprintf("**%.0f KiB**", result.KiBPerChat), Target: "40 KiB", Met: result.KiBPerChat <= 40,
	})
}
