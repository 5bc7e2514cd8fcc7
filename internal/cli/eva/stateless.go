package eva

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"evamcp.dev/operator/runtime/wire"
)

// mayBeStateless reports whether a handshake failed as it does on a server that has none.
func mayBeStateless(err error) bool {
	status, _ := errors.AsType[*StatusError](err)
	return status != nil && status.Code == http.StatusBadRequest || errors.As(err, new(*RPCError))
}

// discover reaches a server that speaks only MCP 2026-07-28 or later.
func (s *Session) discover(ctx context.Context, request mcp.InitializeRequest) bool {
	server, err := client.NewClient(s.client.GetTransport(), client.WithDiscoverTimeout(closeTimeout)).Initialize(ctx, request)
	if err == nil {
		s.Server = *server
	}
	return err == nil
}

// stamp adds what a stateless request carries in place of a handshake.
func (s *Session) stamp(method mcp.MCPMethod, p *params) http.Header {
	revision := s.Server.ProtocolVersion
	if !wire.Revision(revision).Stateless() {
		return nil
	}
	p.Meta.Revision, p.Meta.Capabilities = revision, &struct{}{}
	encoded, _ := json.Marshal(p) // sending it reports what cannot be encoded
	values := map[string]string{}
	maps.Copy(values, mcp.StandardHeaders(revision, method, encoded))
	var tool mcp.Tool
	if listed, found := s.listed.Find(p.Name); found && json.Unmarshal(listed.JSON, &tool) == nil {
		maps.Copy(values, mcp.GenerateParamHeaders(&tool, encoded))
	}
	header := http.Header{}
	for name, value := range values {
		header.Set(name, value)
	}
	return header
}
