package backend

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/otel/trace"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// activate makes one tenant for each id, whose secret value key is "key-" and the id.
func activate(registry *tenant.Registry, suffix string, ids ...string) *tenant.Directory {
	s := &snapshot.Snapshot{Server: snapshot.Server{DefaultTenant: "a"}}
	for _, id := range ids {
		s.Tenants = append(s.Tenants, snapshot.Tenant{ID: id, UID: id, Values: snapshot.Values{"key": {Text: "key-" + id + suffix, Secret: true}}})
	}
	return registry.Update(s)
}

func endpoint(t *testing.T, spec snapshot.Endpoint) *Endpoint {
	t.Helper()
	c := expr.NewCompiler(expr.Env{})
	e := Compile(c, &spec, "url")
	if err := c.Err(); err != nil {
		t.Fatal(err)
	}
	return e
}

func clientOf(t *testing.T, e *Endpoint, of *tenant.Tenant) *Client {
	t.Helper()
	c, err := e.For(of)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func client(t *testing.T, spec snapshot.Endpoint) *Client {
	t.Helper()
	return clientOf(t, endpoint(t, spec), activate(new(tenant.Registry), "\n", "a").ByID("a"))
}

// do returns the status and body, or the error.
func do(ctx context.Context, c *Client, method, path, body string) string {
	request, err := http.NewRequestWithContext(ctx, method, c.URL.String()+path, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Header.Set("X-Own", "own")
	response, err := c.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, reply)
}

func want(t *testing.T, got, fragment string) {
	t.Helper()
	if !strings.Contains(got, fragment) {
		t.Errorf("got %q, want %q in it", got, fragment)
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s body=%s key=%s own=%s referer=%s.", r.Method, body, r.Header.Get("X-Api-Key"), r.Header.Get("X-Own"), r.Referer())
}

func TestRedirectsKeepCredentialsAndBodiesOnTheOrigin(t *testing.T) {
	other := serve(t, echo)
	c := client(t, snapshot.Endpoint{Headers: map[string]string{"x-api-key": "${tenant.values.key}"}, URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		var status int
		var to string
		if _, err := fmt.Sscanf(r.URL.Path, "/%d/%s", &status, &to); err != nil {
			echo(w, r)
			return
		}
		w.Header().Set("Location", map[string]string{"own": "/echo", "other": other, "loop": r.URL.Path, "ftp": "ftp://127.0.0.1/"}[to])
		w.WriteHeader(status)
	})})
	for _, test := range []struct{ method, path, body, want string }{
		{"GET", "/302/own", "", "200 GET body= key=key-a own=own referer=."},
		{"GET", "/302/other?key=1", "", "200 GET body= key= own= referer=."},
		{"POST", "/307/own", "order", "200 POST body=order key=key-a"},
		{"POST", "/303/other", "order", "200 GET body= key= own="},
		{"POST", "/307/other", "order", "307"},
		{"POST", "/301/own", "order", "301"},
		{"DELETE", "/302/own", "", "302"},
		{"GET", "/302/ftp", "", "302"},
		{"GET", "/302/loop", "", "redirected the request 10 times"},
	} {
		t.Run(test.method+test.path, func(t *testing.T) { want(t, do(t.Context(), c, test.method, test.path, test.body), test.want) })
	}
}

func TestARequestThatMayHaveBeenActedOnIsNotSentAgain(t *testing.T) {
	for _, method := range []string{"GET", "POST", "PUT", "DELETE"} {
		var arrived atomic.Int32
		c := client(t, snapshot.Endpoint{URL: serve(t, func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/act" {
				arrived.Add(1)
				panic(http.ErrAbortHandler)
			}
		})})
		want(t, do(t.Context(), c, "GET", "/warm", ""), "200")
		if got := do(t.Context(), c, method, "/act", ""); arrived.Load() != 1 {
			t.Errorf("%s arrived %d times: %s", method, arrived.Load(), got)
		}
	}
}

func TestAHeaderComputedFromASecretIsMasked(t *testing.T) {
	c := client(t, snapshot.Endpoint{URL: serve(t, echo), Headers: map[string]string{"X-Api-Key": "Key ${base64.encode(bytes('u:' + tenant.values.key))}"}})
	want(t, c.Mask(do(t.Context(), c, "GET", "", "")), "key=Key [secret] own=own")
}

func TestBasicAuthIsSentAndMasked(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, "%s:%s. %s", user, password, r.Header.Get("Authorization"))
	})
	for name, spec := range map[string]snapshot.Endpoint{
		"basicAuth": {URL: address, BasicAuth: &snapshot.BasicAuth{Username: "Иван", Password: "${tenant.values.key}"}},
		"user info": {URL: strings.Replace(address, "//", "//%D0%98%D0%B2%D0%B0%D0%BD:key-a@", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			c := client(t, spec)
			got := do(t.Context(), c, "GET", "", "")
			want(t, got, "Иван:key-a. Basic 0")
			want(t, c.Mask(got), "Иван:[secret]. Basic [secret]")
		})
	}
}

func TestAPrivateAuthorityIsTrustedOnlyWhereItIsNamed(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(echo))
	defer server.Close()
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	withCRLF := strings.ReplaceAll(string(bundle), "\n", "\r\n")
	want(t, do(t.Context(), client(t, snapshot.Endpoint{URL: server.URL, CABundle: withCRLF}), "GET", "", ""), "200")
	want(t, do(t.Context(), client(t, snapshot.Endpoint{URL: server.URL}), "GET", "", ""), "put it in caBundle")
}

// net/http reads the variables once, so the client runs in a process of its own.
func TestTheProxyComesFromTheEnvironment(t *testing.T) {
	if os.Getenv("BEHIND_TEST_PROXY") != "" {
		want(t, do(t.Context(), client(t, snapshot.Endpoint{URL: "http://erp.invalid"}), "GET", "/api", ""), "200 via http://erp.invalid/api")
		return
	}
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "via ", r.RequestURI) })
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = []string{"BEHIND_TEST_PROXY=1", "HTTP_PROXY=" + proxy}
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestTheTraceContinuesIntoTheBackend(t *testing.T) {
	c := client(t, snapshot.Endpoint{URL: serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Traceparent")) })})
	span := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{0xab}, SpanID: trace.SpanID{1}})
	want(t, do(trace.ContextWithSpanContext(t.Context(), span), c, "GET", "", ""), "00-ab00")
}

// authority issues numbered tokens to clients whose secret is "key-" and their id, and accepts each one's newest.
type authority struct {
	mu     sync.Mutex
	issued int
	newest map[string]string
}

func (a *authority) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	id, secret, _ := r.BasicAuth()
	switch token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); {
	case r.URL.Path != "/token" && a.newest[token[:1]] == token:
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s", token, body)
	case r.URL.Path == "/token" && secret == "key-"+id && r.FormValue("scope") == "read write":
		a.issued++
		a.newest[id] = fmt.Sprintf("%s-token-%d", id, a.issued)
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":3600}`, a.newest[id])
	default:
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":"not %s"}`, r.FormValue("client_secret"))
	}
}

func TestOAuth2TokensAreCachedForEachTenant(t *testing.T) {
	server := &authority{newest: map[string]string{}}
	address, registry := serve(t, server.ServeHTTP), new(tenant.Registry)
	e := endpoint(t, snapshot.Endpoint{URL: address, OAuth2: &snapshot.OAuth2{
		TokenURL: address + "/token", ClientID: "${tenant.id}", ClientSecret: "${tenant.values.key}", Scopes: []string{"read", "write"},
	}})
	call := func(id string) string {
		return do(t.Context(), clientOf(t, e, registry.Current().ByID(id)), "POST", "/api", "order")
	}
	activate(registry, "", "a", "b")
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { want(t, call("a"), "200 a-token-1") })
	}
	calls.Wait()
	want(t, call("b"), "200 b-token-2")

	activate(registry, "", "a", "b", "c")
	want(t, call("a"), "200 a-token-1")

	server.mu.Lock()
	clear(server.newest)
	server.mu.Unlock()
	want(t, call("a"), "200 a-token-3 order")
	want(t, clientOf(t, e, registry.Current().ByID("a")).Mask("a-token-1 a-token-3"), "[secret] [secret]")

	activate(registry, "-wrong", "a")
	want(t, call("a"), "invalid_client not [secret]); the administrator must check")
}

func TestTenantsThatAreGoneAreForgotten(t *testing.T) {
	e, registry := endpoint(t, snapshot.Endpoint{URL: "http://127.0.0.1"}), new(tenant.Registry)
	for i := range 1000 {
		clientOf(t, e, activate(registry, "", fmt.Sprint(i)).All()[0])
	}
	if len(e.clients) > 10 {
		t.Errorf("%d clients are kept for one tenant", len(e.clients))
	}
}

func TestAWrongValueIsNamedAndNotShown(t *testing.T) {
	for fragment, spec := range map[string]snapshot.Endpoint{
		"not an http or https URL":     {URL: "${tenant.values.key}"},
		`tenant "a" has no value "u"`:  {URL: "${tenant.values.u}"},
		"caBundle: it holds no certif": {URL: "http://127.0.0.1", CABundle: "${tenant.values.key}"},
	} {
		_, err := endpoint(t, spec).For(activate(new(tenant.Registry), "", "a").ByID("a"))
		if want(t, fmt.Sprint(err), fragment); strings.Contains(fmt.Sprint(err), "key-a") {
			t.Errorf("the error shows the value: %v", err)
		}
	}
}

// The guard is called directly, so nothing is dialled.
func TestOnlyAddressesFromAReplyAreKeptFromTheLinkLocalRange(t *testing.T) {
	foreign := context.WithValue(t.Context(), foreignKey{}, true)
	for address, refused := range map[string]bool{"169.254.0.1:80": true, "[fe80::1]:80": true, "[::ffff:169.254.0.1]:80": true, "192.0.2.1:80": false} {
		if got := guardForeign(foreign, "tcp", address, nil) != nil; got != refused || guardForeign(t.Context(), "tcp", address, nil) != nil {
			t.Errorf("%s: refused is %v", address, got)
		}
	}
}
