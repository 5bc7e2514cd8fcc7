package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/layout"
)

// Chat says how to connect. The zero value is EVA's source check: the token and no tenant.
type Chat struct {
	Tenant string
	// Allowed is the comma-separated list of allowed tenants.
	Allowed string
	SSE     bool
	// NoStream leaves out the GET stream of a Streamable HTTP session.
	NoStream bool
	// Revision defaults to the newest one that has sessions.
	Revision string
	// Token defaults to the server's.
	Token  string
	Header http.Header
	// Via defaults to the Ingress.
	Via     http.RoundTripper
	Options *mcp.ClientOptions
}

// RoundTrip sends a request with the chat's headers.
func (c Chat) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, c.Header)
	request.Header.Set("Authorization", "Bearer "+c.Token)
	if c.Tenant != "" {
		request.Header.Set("X-Eva-Tenant-Id", c.Tenant)
		request.Header.Set("X-Eva-Tenant-Ids", cmp.Or(c.Allowed, c.Tenant))
	}
	return c.Via.RoundTrip(request)
}

func (s *Server) clientOf(chat Chat) *http.Client {
	chat.Token = cmp.Or(chat.Token, s.Token)
	if chat.Via == nil {
		chat.Via = Ingress()
	}
	return &http.Client{Transport: chat}
}

// Session is one connection of the official client.
type Session struct {
	*mcp.ClientSession
	t testing.TB
}

// TryConnect opens a session that the caller must close.
func (s *Server) TryConnect(chat Chat) (*Session, error) {
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: s.clientOf(chat), DisableStandaloneSSE: chat.NoStream}
	if chat.SSE {
		transport = &mcp.SSEClientTransport{Endpoint: strings.TrimSuffix(s.URL, layout.MCPPath) + layout.SSEPath, HTTPClient: s.clientOf(chat)}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: layout.Version}, chat.Options).
		Connect(s.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: cmp.Or(chat.Revision, "2025-11-25")})
	if err != nil {
		return nil, err
	}
	return &Session{session, s.t}, nil
}

// Connect opens a session that lasts until the test ends.
func (s *Server) Connect(chat Chat) *Session {
	s.t.Helper()
	session, err := s.TryConnect(chat)
	Must(s.t, err)
	s.t.Cleanup(func() { _ = session.Close() })
	return session
}

// Status returns the HTTP status with which the server answers a chat's handshake,
// or its ping if its Header names a session.
func (s *Server) Status(chat Chat) (int, error) {
	message := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"e2e","version":"1"}}}`
	if chat.Header.Get("Mcp-Session-Id") != "" {
		message = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	}
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.URL, strings.NewReader(message))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := s.clientOf(chat).Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// Answers returns a check, for Eventually, that Status is as wanted.
func (s *Server) Answers(chat Chat, want int) func() error {
	return func() error {
		got, err := s.Status(chat)
		if err == nil && got != want {
			return fmt.Errorf("tenant %q got status %d, want %d", chat.Tenant, got, want)
		}
		return err
	}
}

// Args are a call's arguments.
type Args = map[string]any

// ToolError is a result with isError set.
type ToolError string

func (e ToolError) Error() string { return "tool error: " + string(e) }

// TryText calls a tool and returns the text of its first content block.
func (s *Session) TryText(tool string, args Args) (string, error) {
	result, err := s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return "", err
	}
	if len(result.Content) == 0 {
		return "", errors.New("the result is empty")
	}
	text, isText := result.Content[0].(*mcp.TextContent)
	switch {
	case !isText:
		return "", fmt.Errorf("the result is a %T, not text", result.Content[0])
	case result.IsError:
		return "", ToolError(text.Text)
	}
	return text.Text, nil
}

// TryCall calls a tool and decodes the JSON in its result.
func TryCall[Result any](s *Session, tool string, args Args) (result Result, err error) {
	text, err := s.TryText(tool, args)
	if err == nil {
		err = json.Unmarshal([]byte(text), &result)
	}
	return result, err
}

// Call is TryCall for a call that must succeed.
func Call[Result any](s *Session, tool string, args Args) Result {
	s.t.Helper()
	result, err := TryCall[Result](s, tool, args)
	if err != nil {
		s.t.Fatalf("calling %s: %v", tool, err)
	}
	return result
}
