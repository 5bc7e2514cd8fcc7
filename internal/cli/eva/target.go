// Package eva is an MCP client that does what EVA does: it names tenants when it connects,
// reads the catalog, and moves files over links.
package eva

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"

	"evamcp.dev/operator/runtime/wire"
)

// Transport is how a server is reached.
type Transport string

// The transports that EVA supports.
const (
	StreamableHTTP Transport = "Streamable HTTP"
	SSE            Transport = "SSE"
	Stdio          Transport = "stdio"
)

// Target is a server.
type Target struct {
	Transport Transport
	URL       string
	// Header, which holds the token, goes to URL and never to a link.
	Header  http.Header
	Command []string
	HTTP    *http.Client
}

// Chat is what EVA tells a server when it connects. The zero value is its source check.
type Chat struct {
	Primary  string
	Allowed  []string
	LinkBase string
}

// As returns a chat that is allowed one tenant, or for an empty id, names none.
func As(id string) Chat {
	if id == "" {
		return Chat{}
	}
	return Chat{Primary: id, Allowed: []string{id}}
}

// TokenHeader returns the header that carries a token: Authorization after "Bearer ", any other bare.
func TokenHeader(name, token string) (string, string) {
	if name == "" || strings.EqualFold(name, "Authorization") {
		return "Authorization", "Bearer " + strings.TrimPrefix(token, "Bearer ")
	}
	return name, token
}

func (t Target) transport(chat Chat, stderr io.Writer) (transport.Interface, error) {
	quiet := slog.New(slog.DiscardHandler)
	if t.Transport == Stdio {
		return transport.NewStdioWithOptions(t.Command[0], chat.environment(), t.Command[1:],
			transport.WithCommandLogger(quiet), transport.WithCommandFunc(commandWritingTo(stderr))), nil
	}
	client := &http.Client{Transport: &endpoint{next: t.HTTP.Transport, header: chat.header(t.Header)}, CheckRedirect: sameOrigin}
	if t.Transport == SSE {
		// Each request has its caller's deadline.
		return transport.NewSSE(t.URL, transport.WithHTTPClient(client), transport.WithSSELogger(quiet), transport.WithResponseTimeout(1<<62))
	}
	return transport.NewStreamableHTTP(t.URL, transport.WithHTTPBasicClient(client), transport.WithHTTPLogger(quiet))
}

func commandWritingTo(stderr io.Writer) transport.CommandFunc {
	return func(ctx context.Context, program string, env, args []string) (*exec.Cmd, error) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Env, cmd.Stderr, cmd.WaitDelay = env, stderr, closeTimeout
		return cmd, nil
	}
}

func (c Chat) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, wire.EnvTenant+"=") || strings.HasPrefix(entry, wire.EnvTenants+"=")
	})
	if c.Primary != "" {
		env = append(env, wire.EnvTenant+"="+c.Primary, wire.EnvTenants+"="+strings.Join(c.Allowed, ","))
	}
	return env
}

func (c Chat) header(base http.Header) http.Header {
	header := http.Header{}
	maps.Copy(header, base)
	if c.Primary != "" {
		header.Set(wire.HeaderTenant, c.Primary)
		header.Set(wire.HeaderTenants, strings.Join(c.Allowed, ","))
	}
	if c.LinkBase != "" {
		header.Set(wire.HeaderLinkBase, c.LinkBase)
	}
	return header
}

// endpoint adds a chat's headers, and keeps the status and text of a refusal, which mcp-go drops.
type endpoint struct {
	next   http.RoundTripper
	header http.Header
}

func (e *endpoint) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, e.header)
	response, err := e.next.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	return nil, statusError(response)
}

// sameOrigin keeps the token from following a redirect elsewhere.
func sameOrigin(request *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if to := origin(request.URL); to != origin(via[0].URL) {
		return fmt.Errorf("the server redirects to %s; if you trust it, use that address", to)
	}
	if len(via) >= maxRedirects {
		return errors.New("the server redirects in a circle")
	}
	return nil
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }
