package apptest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/wire"
)

var transport = &http.Transport{MaxIdleConnsPerHost: 64}

// Header returns what EVA sends: the token, and the tenants with the primary first. With none it is a source check.
func Header(tenants ...string) http.Header {
	header := http.Header{"Authorization": {"Bearer " + Token}}
	if len(tenants) > 0 {
		header.Set(wire.HeaderTenant, tenants[0])
		header.Set(wire.HeaderTenants, strings.Join(tenants, ","))
	}
	return header
}

// HTTPClient returns a client that adds header to each request.
func HTTPClient(header http.Header) *http.Client { return &http.Client{Transport: withHeader(header)} }

type withHeader http.Header

func (h withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, h)
	return transport.RoundTrip(r)
}

// Chat is a connection of the official Go client.
type Chat struct {
	*mcp.ClientSession
	t testing.TB
}

// Connect opens a Streamable HTTP session of revision 2025-11-25, for tenants with the primary first.
func (s *Server) Connect(tenants ...string) *Chat {
	s.t.Helper()
	return Dial(s.t, Streamable(s.URL, Header(tenants...)), wire.Revision20251125, nil)
}

// Streamable returns a Streamable HTTP transport that sends header.
func Streamable(url string, header http.Header) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: HTTPClient(header)}
}

// SSE returns an SSE transport that sends header, to the server whose Streamable HTTP endpoint is url.
func SSE(url string, header http.Header) mcp.Transport {
	return &mcp.SSEClientTransport{Endpoint: strings.TrimSuffix(url, "mcp") + "sse", HTTPClient: HTTPClient(header)}
}

// Stdio returns a stdio transport to the server, for tenants with the primary first.
func (s *Server) Stdio(tenants ...string) mcp.Transport {
	header := Header(tenants...)
	env := map[string]string{wire.EnvTenant: header.Get(wire.HeaderTenant), wire.EnvTenants: header.Get(wire.HeaderTenants)}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		serverOut.CloseWithError(s.App.ServeStdio(s.t.Context(), serverIn, serverOut, func(name string) string { return env[name] }))
	}()
	s.t.Cleanup(func() { _, _ = clientOut.Close(), clientIn.Close(); <-done })
	return &mcp.IOTransport{Reader: clientIn, Writer: clientOut}
}

// Dial connects in one revision, until the test ends.
func Dial(t testing.TB, to mcp.Transport, revision wire.Revision, options *mcp.ClientOptions) *Chat {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(context.WithoutCancel(t.Context()), to, &mcp.ClientSessionOptions{ProtocolVersion: string(revision)})
	if err != nil {
		t.Fatalf("connect: %v", err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return &Chat{ClientSession: session, t: t}
}

// Try calls a tool with arguments in JSON, and returns the text of its result, or of its error of either kind.
func (c *Chat) Try(tool, arguments string) (text string, failed bool) {
	params := &mcp.CallToolParams{Name: tool}
	if arguments != "" {
		params.Arguments = json.RawMessage(arguments)
	}
	result, err := c.CallTool(c.t.Context(), params)
	if err != nil {
		return err.Error(), true
	}
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text += part.Text
		}
	}
	return text, result.IsError
}

// Call returns the text of a call that must succeed.
func (c *Chat) Call(tool, arguments string) string {
	c.t.Helper()
	text, failed := c.Try(tool, arguments)
	if failed {
		c.t.Fatalf("%s(%.200s) failed: %s", tool, arguments, text)
	}
	return text
}

// Fail returns the text of a call that must fail with each of the fragments in its error.
func (c *Chat) Fail(tool, arguments string, fragments ...string) string {
	c.t.Helper()
	text, failed := c.Try(tool, arguments)
	if !failed {
		c.t.Fatalf("%s(%.200s) succeeded: %.500s", tool, arguments, text)
	}
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			c.t.Errorf("the error of %s lacks %q: %s", tool, fragment, text)
		}
	}
	return text
}

// ToolNames returns the names in tools/list, separated by spaces.
func (c *Chat) ToolNames() string {
	c.t.Helper()
	var names []string
	for tool, err := range c.Tools(c.t.Context(), nil) {
		if err != nil {
			c.t.Fatalf("list the tools: %v", err)
		}
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Do sends one raw HTTP request.
func Do(t testing.TB, method, url string, header http.Header, body string) Reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := HTTPClient(header).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	var read bytes.Buffer
	if _, err := read.ReadFrom(response.Body); err != nil {
		t.Fatal(err)
	}
	return Reply{Status: response.StatusCode, Header: response.Header, Body: read.String()}
}
