//go:build interop

// Package conformance runs the official MCP conformance suite against its reference server: directly, and through evamcp serve.
package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/wire"
	"evamcp.dev/operator/test/servetest"
)

const manifest = `apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata: {name: conformance}
spec:
  tenants: {default: main}
  allowedOrigins: [%q]
  upstreams:
    - {name: reference, sharing: %s, %s}
---
apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata: {name: main}
`

func TestRuntimePassesEveryScoredCheckThatTheServerPassesDirectly(t *testing.T) {
	reference := filepath.Join(t.TempDir(), "everything-server")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", reference, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the reference server: %v\n%s", err, output)
	}
	for revision, sharing := range map[wire.Revision]string{wire.Revision20251125: "Chat", wire.Revision20260728: "Tenant"} {
		t.Run(string(revision), func(t *testing.T) {
			scored, direct := scoredScenarios(t, revision), runSuite(t, revision, listen(t, reference, revision))
			if direct.count(scored) == 0 {
				t.Fatal("the reference server passes nothing")
			}
			t.Logf("directly: %d scored checks pass, and %d in all", direct.count(scored), direct.count(nil))
			for kind, upstream := range map[string]string{
				"stdio": fmt.Sprintf("stdio: {command: [%q]}", reference),
				"http":  fmt.Sprintf("remote: {url: %q}", listen(t, reference, revision)),
			} {
				t.Run(kind, func(t *testing.T) {
					relayed := runSuite(t, revision, serve(t, sharing, upstream))
					t.Logf("through the runtime: %d scored checks pass, and %d in all", relayed.count(scored), relayed.count(nil))
					compare(t, direct, relayed, scored)
				})
			}
		})
	}
}

func compare(t *testing.T, direct, relayed outcomes, scored []string) {
	for _, name := range slices.Sorted(maps.Keys(direct)) {
		scenario, _, _ := strings.Cut(name, " ")
		got := relayed[name]
		switch {
		case got.passed >= direct[name].passed:
		case slices.Contains(scored, scenario):
			t.Errorf("%s passes only directly: %s", name, got.problem)
		default:
			t.Logf("not scored: %s passes only directly: %s", name, got.problem)
		}
	}
}

// listen starts the reference server on HTTP, where it speaks one era at a time, and returns its address.
func listen(t *testing.T, reference string, revision wire.Revision) string {
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	server := exec.CommandContext(t.Context(), reference, "-http", address, fmt.Sprint("-stateless=", revision.Stateless()))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context kills it
	apptest.Eventually(t, "the reference server listens", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address + "/mcp"
}

// serve returns the address of a proxy that adds what EVA would send, which the suite cannot.
func serve(t *testing.T, sharing, upstream string) string {
	front := httptest.NewUnstartedServer(nil)
	origin := "http://" + front.Listener.Addr().String()
	server := servetest.Start(t, fmt.Sprintf(manifest, origin, sharing, upstream))
	target, err := url.Parse(server.Origin)
	if err != nil {
		t.Fatal(err)
	}
	front.Config.Handler = &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+server.Token)
		r.Out.Header.Set(wire.HeaderTenant, "main")
		// net/http closes a request's body when its response begins, which cuts a stream if the proxy is still reading.
		if body, err := io.ReadAll(r.In.Body); err == nil && len(body) > 0 {
			r.Out.Body = io.NopCloser(bytes.NewReader(body))
		}
	}}
	front.Start()
	t.Cleanup(front.Close)
	return origin + "/mcp"
}

// outcomes are by scenario and check. A scenario may make one check several times.
type outcomes map[string]outcome

type outcome struct {
	passed  int
	problem string
}

// count returns the passes in the given scenarios, or with nil in all.
func (o outcomes) count(scenarios []string) (passed int) {
	for name, outcome := range o {
		if scenario, _, _ := strings.Cut(name, " "); scenarios == nil || slices.Contains(scenarios, scenario) {
			passed += outcome.passed
		}
	}
	return passed
}

var resultsFolder = regexp.MustCompile(`^server-(.+)-\d{4}-\d\d-\d\dT`)

func runSuite(t *testing.T, revision wire.Revision, address string) outcomes {
	results := t.TempDir()
	// It exits with 1 if a check fails, and the results say which.
	output, runErr := exec.CommandContext(t.Context(), "conformance", "server", "--url", address, "--requirements", string(revision), "-o", results).CombinedOutput()
	files, _ := filepath.Glob(filepath.Join(results, "*", "checks.json"))
	if len(files) == 0 {
		t.Fatalf("the suite left no results: %v\n%s", runErr, output)
	}
	found := outcomes{}
	for _, file := range files {
		var checks []struct{ ID, Status, ErrorMessage string }
		if err := json.Unmarshal(read(t, file), &checks); err != nil {
			t.Fatal(err)
		}
		for _, check := range checks {
			name := resultsFolder.FindStringSubmatch(filepath.Base(filepath.Dir(file)))[1] + " " + check.ID
			sum := found[name]
			if check.Status == "SUCCESS" {
				sum.passed++
			} else {
				sum.problem += check.Status + " " + check.ErrorMessage + "; "
			}
			found[name] = sum
		}
	}
	return found
}

// scoredScenarios reads the suite's own list of what a server must pass.
func scoredScenarios(t *testing.T, revision wire.Revision) []string {
	program, err := exec.LookPath("conformance")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		t.Fatal(err)
	}
	var requirements struct{ Server []string }
	if err := yaml.Unmarshal(read(t, filepath.Join(filepath.Dir(program), "..", "requirements", string(revision)+".yaml")), &requirements); err != nil {
		t.Fatal(err)
	}
	return requirements.Server
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
