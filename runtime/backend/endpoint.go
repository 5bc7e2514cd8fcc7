// Package backend reaches an HTTP service with each tenant's own address and credentials.
package backend

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

// Endpoint is a compiled snapshot.Endpoint. It keeps connections and access tokens,
// so keep it for as long as its spec does not change. It is safe for concurrent use.
type Endpoint struct {
	url, caBundle      *expr.Text
	headers            Headers
	username, password *expr.Text
	oauth2             *grant

	mu         sync.RWMutex
	clients    map[string]*Client // by tenant UID
	sweepAt    int
	transports map[string]*http.Transport // by CA bundle
}

// Compile compiles an endpoint whose address is in the field urlField. Problems go to c.
func Compile(c expr.Compiler, spec *snapshot.Endpoint, urlField string) *Endpoint {
	e := &Endpoint{
		url:        compileURL(c, urlField, spec.URL),
		caBundle:   CompileCABundle(c, spec.CABundle),
		headers:    CompileHeaders(c.At("headers"), spec.Headers),
		clients:    map[string]*Client{},
		transports: map[string]*http.Transport{},
	}
	if auth := spec.BasicAuth; auth != nil {
		e.username, e.password = c.Text("basicAuth.username", auth.Username), c.Text("basicAuth.password", auth.Password)
	}
	if spec.OAuth2 != nil {
		e.oauth2 = compileGrant(c.At("oauth2"), spec.OAuth2)
	}
	if _, set := e.headers["Authorization"]; set && (spec.BasicAuth != nil || spec.OAuth2 != nil) {
		c.Problemf("headers[Authorization]", "basicAuth and oauth2 set this header themselves; keep one of them")
	}
	return e
}

// CompileCABundle compiles the field caBundle of what c is at.
func CompileCABundle(c expr.Compiler, source string) *expr.Text {
	template := c.Text("caBundle", source)
	if bundle, constant := template.Constant(); constant {
		if _, err := Roots(bundle); err != nil {
			c.Problemf("caBundle", "%v", err)
		}
	}
	return template
}

func compileURL(c expr.Compiler, field, source string) *expr.Text {
	known := len(c.Problems())
	template := c.Text(field, source)
	if text, constant := template.Constant(); constant && len(c.Problems()) == known {
		if _, err := parseURL(text); err != nil {
			c.Problemf(field, "%v", err)
		}
	}
	return template
}

// parseURL does not quote the text, which may be secret.
func parseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || !isHTTP(address) {
		return nil, errors.New("the address is not an http or https URL; write it as https://host/path")
	}
	address.RawQuery = expr.EscapeLiteral(address.RawQuery)
	return address, nil
}

func isHTTP(address *url.URL) bool {
	return (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != ""
}

func renderURL(template *expr.Text, scope *expr.Scope) (*url.URL, error) {
	text, err := template.URL(scope)
	if err != nil {
		return nil, err
	}
	return parseURL(text)
}

// For returns the endpoint as a tenant reaches it. The error says which value is missing or wrong.
func (e *Endpoint) For(t *tenant.Tenant) (*Client, error) {
	e.mu.RLock()
	client := e.clients[t.UID]
	e.mu.RUnlock()
	if client != nil && client.tenant == t {
		return client, nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if client = e.clients[t.UID]; client != nil && client.tenant == t {
		return client, nil
	}
	e.sweep()
	client, err := e.resolve(t)
	if err == nil {
		e.clients[t.UID] = client
	}
	return client, err
}

// sweep forgets the tenants that are gone, each time the cache has doubled.
func (e *Endpoint) sweep() {
	if len(e.clients)+len(e.transports) < e.sweepAt {
		return
	}
	maps.DeleteFunc(e.clients, func(_ string, c *Client) bool { return c.tenant.Life().Err() != nil })
	used := map[*http.Transport]bool{}
	for _, client := range e.clients {
		used[client.transport] = true
	}
	maps.DeleteFunc(e.transports, func(_ string, t *http.Transport) bool { return !used[t] })
	e.sweepAt = 2 * (len(e.clients) + len(e.transports) + 1)
}

func (e *Endpoint) resolve(t *tenant.Tenant) (_ *Client, err error) {
	scope, c := &expr.Scope{Tenant: t}, &Client{tenant: t, header: http.Header{}}
	if c.URL, err = renderURL(e.url, scope); err != nil {
		return nil, err
	}
	if c.transport, err = e.transport(scope); err != nil {
		return nil, err
	}
	if user := c.URL.User; user != nil {
		password, _ := user.Password()
		c.setBasicAuth(user.Username(), password)
		c.URL.User = nil
	}
	if err := e.headers.Render(scope, c.header); err != nil {
		return nil, err
	}
	c.derived = append(c.derived, e.derivedSecrets(c)...)
	if e.username != nil {
		pair, err := renderCredentials(scope, e.username, e.password)
		if err != nil {
			return nil, err
		}
		c.setBasicAuth(pair[0], pair[1])
	}
	if e.oauth2 != nil {
		c.tokens, err = e.oauth2.resolve(scope, c)
	}
	return c, err
}

// derivedSecrets returns what an error could show of a secret in another form than its own.
func (e *Endpoint) derivedSecrets(c *Client) (derived []string) {
	for _, secret := range c.tenant.Secrets() {
		if strings.Contains(secret, "://") && strings.Contains(secret, c.URL.Host) {
			derived = append(derived, c.URL.Hostname())
		}
		derived = append(derived, keysWithin(secret)...)
	}
	for name, template := range e.headers {
		if uses, value := template.Uses(), c.header.Get(name); anySecret(uses.TenantValues, c.tenant.Values) || anySecret(uses.ServerValues, c.tenant.ServerValues) {
			derived = append(derived, value[strings.LastIndexByte(value, ' ')+1:]) // without a scheme such as Bearer
		}
	}
	return derived
}

// keysWithin returns the parts of a secret address that are long enough to be a key, as a webhook's is.
// A service's error tends to echo the path and the query alone.
func keysWithin(secret string) []string {
	const shortestKey = 8
	address, err := parseURL(secret)
	if err != nil {
		return nil
	}
	parts := strings.Split(address.Path, "/")
	for parameter := range strings.SplitSeq(address.RawQuery, "&") {
		_, sent, _ := strings.Cut(parameter, "=")
		plain, _ := url.QueryUnescape(sent)
		parts = append(parts, sent, plain)
	}
	return slices.DeleteFunc(parts, func(part string) bool { return len(part) < shortestKey })
}

func anySecret(uses []snapshot.ValueUse, values snapshot.Values) bool {
	return slices.ContainsFunc(uses, func(use snapshot.ValueUse) bool { return values[use.Name].Secret })
}

// renderCredentials drops the line break that ends a value read from a file.
func renderCredentials(scope *expr.Scope, templates ...*expr.Text) ([]string, error) {
	texts := make([]string, len(templates))
	for i, template := range templates {
		text, err := template.Render(scope)
		if err != nil {
			return nil, err
		}
		texts[i] = strings.TrimRight(text, "\r\n")
	}
	return texts, nil
}

func (e *Endpoint) transport(scope *expr.Scope) (*http.Transport, error) {
	bundle, _, err := e.caBundle.Optional(scope)
	if err != nil {
		return nil, err
	}
	if e.transports[bundle] == nil {
		roots, err := Roots(bundle)
		if err != nil {
			return nil, fmt.Errorf("caBundle: %w", err)
		}
		e.transports[bundle] = newTransport(roots)
	}
	return e.transports[bundle], nil
}

// Headers are header templates by canonical name.
type Headers map[string]*expr.Text

// CompileHeaders compiles the map of headers that c is at.
func CompileHeaders(c expr.Compiler, sources map[string]snapshot.Template) Headers {
	headers := make(Headers, len(sources))
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		canonical := http.CanonicalHeaderKey(name)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			c.Key(name).Problemf("", "a header's name holds only Latin letters, digits and hyphens")
		case headers[canonical] != nil:
			c.Key(name).Problemf("", "the header is given twice, in different case; keep one")
		case slices.Contains([]string{"Content-Length", "Transfer-Encoding", "Connection", "Accept-Encoding"}, canonical):
			c.Key(name).Problemf("", "the runtime sets this header itself; remove it")
		}
		headers[canonical] = c.Key(name).Text("", sources[name])
	}
	return headers
}

// Render sets in header those of the headers that are not left out.
func (h Headers) Render(scope *expr.Scope, header http.Header) error {
	for name, template := range h {
		value, present, err := template.Header(scope)
		if err != nil {
			return err
		}
		if present {
			header[name] = []string{value}
		}
	}
	return nil
}
