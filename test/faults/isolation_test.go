//go:build interop

package faults

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"

	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"evamcp.dev/operator/test/servetest"
)

const crowdSpec = `apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata: {name: crowd}
spec:
  tenants: {default: org00}
  httpBackends:
    - {name: api, baseUrl: "%[1]s/${tenant.id}", headers: {X-Key: "${tenant.values.key}"}}
  upstreams:
    - {name: shared, sharing: Tenant, toolPrefix: shared_, maxProcesses: 100, %[2]s}
    - {name: own, sharing: Chat, toolPrefix: own_, %[3]s}
    - {name: remote, sharing: Tenant, toolPrefix: remote_, remote: {url: "%[1]s/mcp", headers: &key {X-Key: "${tenant.values.key}"}}}
    - {name: session, sharing: Chat, toolPrefix: session_, remote: {url: "%[1]s/mcp", headers: *key}}
  tools:
    - name: result
      description: Проверка.
      inputSchema: &nonce {type: object, properties: {nonce: {type: string}}}
      result: ${tenant.id} ${tenant.values.key} ${args.nonce}
    - {name: http, description: Проверка., inputSchema: *nonce, http: {backend: api, path: "/${args.nonce}"}}
    - {name: across, description: Проверка., inputSchema: *nonce, acrossTenants: true, http: {backend: api, path: "/${args.nonce}"}}
    - {name: save, description: Проверка., inputSchema: *nonce, http: {backend: api, path: "/${args.nonce}", saveAs: {name: "${tenant.id}.txt"}}}
    - {name: open, description: Проверка., fileInputs: [document], result: "${files.document.name}"}
    - name: command
      description: Проверка.
      inputSchema: *nonce
      %[4]s
    - name: job
      description: Проверка.
      inputSchema: *nonce
      job:
        run: [sh, -c, 'echo "$TOLD" >"out/$${TOLD%%%% *}.txt"']
        env: [{name: TOLD, value: "${tenant.id} ${tenant.values.key} ${args.nonce}"}]
`

const (
	crowdTenants = 50
	crowdClients = 8
)

// Every tenant's id, key and file name matches orgPattern, and every call's nonce names its chat.
var (
	orgPattern   = regexp.MustCompile(`org\d\d`)
	noncePattern = regexp.MustCompile(`chat\d+n`)
	idPattern    = regexp.MustCompile(`"(fileId|jobId)":"([^"]+)"`)
	linkPattern  = regexp.MustCompile(`"downloadUrl":"([^"]+)"`)
	// Sealed and random text could match a pattern by chance.
	opaquePattern = regexp.MustCompile(`[A-Za-z0-9_-]{24,}`)
)

func org(i int) string { return fmt.Sprintf("org%02d", i%crowdTenants) }

// handle is a file or job that some chat was given, which chats of all tenants then try.
type handle struct{ kind, id, owner string }

type crowd struct {
	t      *testing.T
	server *servetest.Server
	calls  atomic.Int64
	chats  atomic.Int64

	mu        sync.Mutex
	handles   []handle
	succeeded map[string]int
}

func TestNothingCrossesTenantsUnderChange(t *testing.T) {
	t.Parallel()
	const told = `"${tenant.id} ${tenant.values.key} ${args.nonce}"`
	stdio := fmt.Sprintf(`stdio: {command: [%q, upstream], env: [{name: KEY, value: "${tenant.values.key}"}]}`, ownProgram(t))
	runCrowd(t, 100_000, stdio, stdio, `command: {run: [cat], stdin: `+told+`}`)

	// A server with container upstreams can have no child processes.
	container := func() string {
		upstream := httptest.NewServer(http.HandlerFunc(serveUpstream))
		t.Cleanup(upstream.Close)
		return fmt.Sprintf(`container: {image: who, port: %d, headers: {X-Key: "${tenant.values.key}"}}`, upstream.Listener.Addr().(*net.TCPAddr).Port)
	}
	runCrowd(t, 20_000, container(), container(), "result: "+told)
}

// runCrowd serves crowdSpec with the given kinds of the upstreams shared and own, and of the tool command.
func runCrowd(t *testing.T, calls int64, shared, own, command string) {
	t.Helper()
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mcp" {
			serveUpstream(w, r)
			return
		}
		tenant, nonce, _ := strings.Cut(r.URL.Path[1:], "/")
		if key := r.Header.Get("X-Key"); !strings.Contains(key, tenant) {
			t.Errorf("the backend of %s got the key %s", tenant, key)
		}
		_, _ = io.WriteString(w, tenant+" "+r.Header.Get("X-Key")+" "+nonce)
	}))
	t.Cleanup(backend.Close)
	spec := fmt.Sprintf(crowdSpec, backend.URL, shared, own, command)
	random := rand.New(rand.NewPCG(1, 0))
	c := &crowd{t: t, server: servetest.Start(t, spec+shuffledTenants(random, 0)), succeeded: map[string]int{}}

	ctx, done := context.WithCancel(t.Context())
	defer done()
	var clients sync.WaitGroup
	for client := range crowdClients {
		clients.Go(func() {
			defer done()
			for random := rand.New(rand.NewPCG(2, uint64(client))); c.calls.Load() < calls && !t.Failed(); {
				c.chat(random)
			}
		})
	}
	changes := 0
	for ; ctx.Err() == nil; changes++ {
		c.server.Reload(spec + shuffledTenants(random, changes/5))
	}
	clients.Wait()
	c.server.Stop()

	t.Logf("%d calls in %d chats, through %d changes; succeeded: %v", c.calls.Load(), c.chats.Load(), changes, c.succeeded)
	for _, kind := range append(slices.Collect(maps.Keys(crowdMix)), "open", "get_job_status", "download", "progress", "refused handle") {
		if c.succeeded[kind] == 0 {
			t.Errorf("the test saw no %s", kind)
		}
	}
}

// shuffledTenants leaves some tenants out, suspends some, and changes some keys.
func shuffledTenants(random *rand.Rand, era int) (manifest string) {
	for i := range crowdTenants {
		spec := fmt.Sprintf("values: [{name: key, value: key-%s-%d}]", org(i), (era+i)/10)
		switch random.IntN(50) {
		case 0:
			if i > 0 {
				continue
			}
		case 1:
			spec += ", suspended: true"
		}
		manifest += tenantManifest(org(i), spec)
	}
	return manifest
}

// crowdMix is how many of a thousand calls go to each tool. The rest try another chat's file or job.
var crowdMix = map[string]int{
	"result": 200, "http": 150, "across": 50, "save": 10, "command": 5, "job": 1,
	"shared_who": 200, "own_who": 5, "remote_who": 150, "session_who": 100,
}

var crowdDeck = func() (deck []string) {
	for _, tool := range slices.Sorted(maps.Keys(crowdMix)) {
		deck = append(deck, slices.Repeat([]string{tool}, crowdMix[tool])...)
	}
	return append(deck, make([]string, 1000-len(deck))...)
}()

func (c *crowd) chat(random *rand.Rand) {
	first := random.IntN(crowdTenants)
	allowed := []string{org(first), org(first + 1), org(first + 7)}[:1+first%3]
	s, opened := openSession(c.t, c.server, allowed...)
	if !opened {
		return
	}
	defer s.do(http.MethodDelete, s.url, "")
	chat := fmt.Sprintf("chat%dn", c.chats.Add(1))
	for range 1 + random.IntN(200) {
		var status int
		tool := crowdDeck[random.IntN(len(crowdDeck))]
		if c.calls.Add(1); tool == "" {
			status = c.tryHandle(random, s, allowed)
		} else {
			status = c.callTool(s, tool, chat, allowed)
		}
		if status == http.StatusForbidden {
			return
		}
	}
}

func (c *crowd) callTool(s *session, tool, chat string, allowed []string) int {
	nonce := fmt.Sprint(chat, c.calls.Load())
	status, reply := s.call(tool, `{"nonce":"`+nonce+`"}`)
	if tool != "across" {
		allowed = allowed[:1]
	}
	c.inspect(tool, reply, chat, allowed)
	if status != http.StatusOK && status != http.StatusForbidden {
		c.t.Errorf("%s got %d %s", tool, status, reply)
	}
	if failed(reply) {
		return status
	}
	if strings.Contains(reply, "notifications/progress") {
		c.count("progress")
	}
	if match := idPattern.FindStringSubmatch(reply); match != nil {
		c.mu.Lock()
		c.handles = append(c.handles, handle{kind: match[1], id: match[2], owner: allowed[0]})
		c.mu.Unlock()
		c.download(s, reply, chat, allowed)
	} else if !strings.Contains(reply, nonce) || !strings.Contains(reply, allowed[0]+" key-"+allowed[0]) {
		c.t.Errorf("%s of %s with %s gave %s", tool, allowed[0], nonce, reply)
	}
	c.count(tool)
	return status
}

func (c *crowd) tryHandle(random *rand.Rand, s *session, allowed []string) int {
	c.mu.Lock()
	h := handle{kind: "fileId", id: "none"}
	if len(c.handles) > 0 {
		h = c.handles[random.IntN(len(c.handles))]
	}
	c.mu.Unlock()
	tool, argument := "open", "document"
	if h.kind == "jobId" {
		tool, argument = "get_job_status", "jobId"
	}
	status, reply := s.call(tool, `{"`+argument+`":"`+h.id+`"}`)
	c.inspect(tool, reply, "", allowed)
	switch {
	case failed(reply):
		c.count("refused handle")
	case !slices.Contains(allowed, h.owner):
		c.t.Errorf("a chat of %v used %+v: %s", allowed, h, reply)
	default:
		c.count(tool)
		c.download(s, reply, "", []string{h.owner})
	}
	return status
}

func (c *crowd) download(s *session, reply, chat string, allowed []string) {
	if match := linkPattern.FindStringSubmatch(reply); match != nil {
		if status, file := s.do(http.MethodGet, match[1], ""); status == http.StatusOK {
			c.inspect("a download", file, chat, allowed)
			c.count("download")
		}
	}
}

// inspect fails on any trace of a tenant that is not allowed, or of another chat.
func (c *crowd) inspect(what, text, chat string, allowed []string) {
	plain := opaquePattern.ReplaceAllString(text, "")
	for _, id := range orgPattern.FindAllString(plain, -1) {
		if !slices.Contains(allowed, id) {
			c.t.Errorf("%s for %v holds %s: %s", what, allowed, id, text)
		}
	}
	for _, other := range noncePattern.FindAllString(plain, -1) {
		if chat != "" && other != chat {
			c.t.Errorf("%s for %s holds %s: %s", what, chat, other, text)
		}
	}
}

func failed(reply string) bool {
	return strings.Contains(reply, `"isError":true`) || strings.Contains(reply, `"error":`) || !strings.Contains(reply, `"result":`)
}

func (c *crowd) count(kind string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.succeeded[kind]++
}
