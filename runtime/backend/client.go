package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

const maxRedirects = 10

var userAgent = []string{"evamcp/" + layout.Version}

// Client is an Endpoint for one tenant. It is safe for concurrent use.
type Client struct {
	// URL is the tenant's address. Do not modify it.
	URL *url.URL

	tenant    *tenant.Tenant
	transport *http.Transport
	header    http.Header
	tokens    *tokens
	// derived are the credentials that may not be among the tenant's own secrets.
	derived []string
}

func (c *Client) setBasicAuth(username, password string) {
	encoded := basicCredential(username, password)
	c.header.Set("Authorization", "Basic "+encoded)
	c.derived = append(c.derived, password, encoded)
}

func basicCredential(username, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
}

// Header returns the endpoint's own value of a header, or "".
func (c *Client) Header(name string) string { return c.header.Get(name) }

// Mask hides the tenant's secrets, and the passwords and access tokens that the client has sent.
func (c *Client) Mask(text string) string {
	return snapshot.NewMasker(slices.Concat(c.tenant.Secrets(), c.derived, c.tokens.issued())...).Replace(text)
}

// Owns reports whether an address is on the endpoint's origin, the only one that gets its credentials.
func (c *Client) Owns(address *url.URL) bool { return sameOrigin(c.URL, address) }

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && (a.Host == b.Host || strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b))
}

func port(address *url.URL) string {
	if address.Scheme == "https" {
		return cmp.Or(address.Port(), "443")
	}
	return cmp.Or(address.Port(), "80")
}

// Do sends a request, and may modify its headers. On the endpoint's origin it adds the credentials,
// the trace and the endpoint's headers that the request lacks. It follows the redirects that keep the
// request's meaning, and returns any other as the response. An error holds no path, query or secret.
//
// Unless it is Repeatable, a request is sent again only if the service cannot have acted on it,
// as after a 401 for a cached access token.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	for range maxRedirects {
		response, err := c.send(request)
		if err != nil {
			return nil, c.explain(err)
		}
		next := c.redirect(request, response)
		if next == nil {
			return response, nil
		}
		discard(response)
		request = next
	}
	return nil, fmt.Errorf("the service redirected the request %d times; check its address", maxRedirects)
}

// RoundTrip is Do for an http.Client or a proxy: it follows no redirect, and leaves the request as it is.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.send(request.Clone(request.Context()))
	if err != nil {
		return nil, c.explain(err)
	}
	return response, nil
}

// Anonymous returns the client's connections, which trust its CA bundle and add no credentials.
func (c *Client) Anonymous() http.RoundTripper { return c.transport }

func (c *Client) send(request *http.Request) (*http.Response, error) {
	if request.Header["User-Agent"] == nil && c.header["User-Agent"] == nil {
		request.Header["User-Agent"] = userAgent
	}
	if !c.Owns(request.URL) {
		return c.transport.RoundTrip(request.WithContext(context.WithValue(request.Context(), foreignKey{}, true)))
	}
	for name, values := range c.header {
		if request.Header[name] == nil {
			request.Header[name] = values
		}
	}
	if host := request.Header["Host"]; len(host) > 0 {
		request.Host = host[0]
	}
	observe.InjectHeader(request.Context(), request.Header)
	if c.tokens != nil {
		return c.sendWithToken(request)
	}
	return c.transport.RoundTrip(sendOnce(request))
}

func (c *Client) sendWithToken(request *http.Request) (*http.Response, error) {
	for first := true; ; first = false {
		token, cached, err := c.tokens.get(request.Context())
		if err != nil {
			if request.Body != nil {
				request.Body.Close()
			}
			return nil, unsentError{err}
		}
		request.Header.Set("Authorization", "Bearer "+token.AccessToken)
		response, err := c.transport.RoundTrip(sendOnce(request))
		if err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		c.tokens.refuse(token)
		if !cached || !first {
			return response, nil
		}
		if request = again(request); request == nil {
			return response, nil
		}
		discard(response)
	}
}

// again returns a copy of a request with a fresh body, or nil if the body cannot be read twice.
func again(request *http.Request) *http.Request {
	next := request.Clone(request.Context())
	if !hasBody(request) {
		return next
	}
	if request.GetBody == nil {
		return nil
	}
	var err error
	if next.Body, err = request.GetBody(); err != nil {
		return nil
	}
	return next
}

func hasBody(request *http.Request) bool { return request.Body != nil && request.Body != http.NoBody }

// redirect returns the request that a response asks for, or nil.
func (c *Client) redirect(request *http.Request, response *http.Response) *http.Request {
	status := response.StatusCode
	if status < http.StatusMovedPermanently || status > http.StatusPermanentRedirect {
		return nil
	}
	target, err := response.Location()
	if err != nil || !isHTTP(target) {
		return nil
	}
	reads := (request.Method == http.MethodGet || request.Method == http.MethodHead) && !hasBody(request)
	var next *http.Request
	switch {
	case status == http.StatusSeeOther && !reads:
		next = request.Clone(request.Context())
		next.Method, next.Body, next.GetBody, next.ContentLength = http.MethodGet, nil, nil, 0
		next.Header.Del("Content-Type")
	// A body may hold credentials, so it never leaves the origin. And after 301 or 302, browsers
	// turn a POST into a GET, whose success would be taken for the success of the POST.
	case reads, status >= http.StatusTemporaryRedirect && c.Owns(target):
		next = again(request)
	}
	if next == nil {
		return nil
	}
	if !c.Owns(target) {
		next.Header = http.Header{"Accept": request.Header["Accept"], "Range": request.Header["Range"]}
	}
	target.RawQuery = expr.EscapeLiteral(target.RawQuery)
	next.URL, next.Host = target, ""
	return next
}

// discard reads a short body to its end, so that the connection can be used again.
func discard(response *http.Response) {
	const worthReading = 4 << 10
	if response.ContentLength >= 0 {
		_, _ = io.CopyN(io.Discard, response.Body, worthReading)
	}
	_ = response.Body.Close()
}

// unsentError is a failure that came before the request itself.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

// Unsent reports whether an error of Do means that the service never saw the request.
func Unsent(err error) bool {
	failure, _ := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.As(err, new(unsentError)) || (failure != nil && (failure.Op == "dial" || failure.Op == "proxyconnect"))
}

// maskedError keeps the cause for errors.Is, and shows only masked text.
type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }

// MaskError returns err with its text masked.
func (c *Client) MaskError(err error) error { return &maskedError{c.Mask(err.Error()), err} }

func (c *Client) explain(err error) error {
	text := err.Error()
	// The addresses are the operator's business, not the model's.
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Err != nil {
		text = strings.Replace(text, failure.Error(), failure.Op+": "+failure.Err.Error(), 1)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		text += "; if a private authority signed the certificate, the administrator must put it in caBundle"
	}
	return &maskedError{c.Mask(text), err}
}
