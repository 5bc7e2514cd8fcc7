//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/internal/manifest"
	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/seal"
)

// endpoint is a running MCP server that has the tool echo{text}.
type endpoint struct {
	url string
	pid int
}

var benchKeys = seal.Keys{seal.NewKey(time.Now())}

// serverManifest returns a McpServer with the given lines of spec, and the tenants t0, t1 and so on.
func serverManifest(spec string, tenants int) string {
	var yaml strings.Builder
	yaml.WriteString("apiVersion: evamcp.dev/v1alpha1\nkind: McpServer\nmetadata: {name: bench}\nspec:\n  tenants: {default: t0}\n" + spec)
	for i := range tenants {
		fmt.Fprintf(&yaml, "\n---\napiVersion: evamcp.dev/v1alpha1\nkind: McpTenant\nmetadata: {name: t%d}\nspec: {displayName: Организация %d}", i, i)
	}
	return yaml.String()
}

// startRuntime runs the pod's runtime with default settings: the token, tenant checks, audit and metrics are on.
func startRuntime(b *testing.B, spec string, tenants int) endpoint {
	b.Helper()
	set := manifest.NewSet(manifest.Parse(manifest.File{Name: "bench", Data: []byte(serverManifest(spec, tenants))}), "")
	resource, err := set.Server("")
	if _, problems := set.Judge(); err != nil || set.Spec(resource) == nil {
		b.Fatal(err, problems)
	}
	compiled, problems := compile.Program(set.Spec(resource))
	if len(problems) > 0 {
		b.Fatal(problems)
	}
	dir, address := b.TempDir(), freeAddress(b)
	input := compile.Input{
		Server: set.Spec(resource), Program: compiled, Tenants: set.Tenants(set.Namespace), Lookup: set.Lookup(set.Namespace),
		GeneratedToken: apptest.Token, Keys: benchKeys, ListenOrigin: "http://" + address,
	}
	for i := range input.Tenants {
		input.Tenants[i].UID = types.UID(fmt.Sprintf("00000000-0000-0000-0000-%012s", input.Tenants[i].Name))
	}
	bound, _ := compile.Bind(input)
	packed, err := bound.Encode()
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "snapshot"), packed, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
	pid := startServer(b, address, program(b, "test/bench/replica"), "-dir", dir, "-addr", address, "-peer", freeAddress(b), "-profile", os.Getenv("BENCH_PPROF"))
	return endpoint{"http://" + address + "/mcp", pid}
}

// startBaseline runs a program of this folder that takes -addr.
func startBaseline(b *testing.B, name string, args ...string) endpoint {
	b.Helper()
	address := freeAddress(b)
	return endpoint{"http://" + address + "/mcp", startServer(b, address, append([]string{program(b, "test/bench/"+name), "-addr", address}, args...)...)}
}

func startEchoUpstream(b *testing.B) string {
	b.Helper()
	address := freeAddress(b)
	startServer(b, address, program(b, "test/bench/mcpload"), "echo-http", "-addr", address)
	return "http://" + address + "/mcp"
}

// startEchoBackend serves a REST API that answers with the request's body.
func startEchoBackend(b *testing.B) string {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	}))
	b.Cleanup(backend.Close)
	return backend.URL
}

// workload is the flags of one run of mcpload.
type workload []string

var (
	smallCalls = workload{"-size", "64"}
	largeCalls = workload{"-size", "262144"}
	mixedCalls = workload{"-size", "262144", "-fill", "Отчёт \"за\" период, line 1\n"}
	shortChats = workload{"-mode", "connect"}
)

type loadResult struct {
	CPU        float64 `json:"cpu_us_per_op"`
	P99        float64 `json:"p99_us"`
	KiBPerChat float64 `json:"rss_kib_per_session"`
	Streams    int
}

// load runs 16 clients that check every reply. Baselines get the same headers, and ignore them.
func (e endpoint) load(b *testing.B, flags workload) (result loadResult) {
	b.Helper()
	generator := exec.CommandContext(b.Context(), program(b, "test/bench/mcpload"), append([]string{
		"run", "-url", e.url, "-pid", strconv.Itoa(e.pid), "-n", "1000000", "-t", "600ms",
		"-H", "Authorization: Bearer " + apptest.Token, "-H", "X-Eva-Tenant-Id: t1", "-H", "X-Eva-Tenant-Ids: t0,t1",
	}, flags...)...)
	generator.Stderr = os.Stderr
	output, err := generator.Output()
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	if err != nil {
		b.Fatalf("mcpload %v: %v", flags, err)
	}
	return result
}

// sideBySide loads two endpoints in turn, and returns the medians of each and of the rounds' ratios of CPU time.
// A shared machine's speed drifts, which moves a ratio within a round least.
func sideBySide(b *testing.B, flags workload, first, second endpoint) (ofFirst, ofSecond loadResult, ratio float64) {
	b.Helper()
	const rounds = 7
	var cpus, p99s [2][]float64
	var ratios []float64
	for round := range rounds {
		for i, e := range []endpoint{first, second} {
			result := e.load(b, flags)
			cpus[i], p99s[i] = append(cpus[i], result.CPU), append(p99s[i], result.P99)
		}
		ratios = append(ratios, cpus[0][round]/cpus[1][round])
	}
	medians := func(i int) loadResult { return loadResult{CPU: quantile(cpus[i], 0.5), P99: quantile(p99s[i], 0.5)} }
	return medians(0), medians(1), quantile(ratios, 0.5)
}

func (r loadResult) String() string { return fmt.Sprintf("%.0f µs, p99 %.1f ms", r.CPU, r.P99/1000) }
