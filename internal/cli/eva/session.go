package eva

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"evamcp.dev/operator/runtime/layout"
)

const closeTimeout = 2 * time.Second

// Session is one chat's connection.
type Session struct {
	// Server is what the server said in the handshake.
	Server mcp.InitializeResult

	client *client.Client
	listed Tools
	stderr tail
	hangUp context.CancelFunc
	lastID atomic.Int64
}

// Connect opens a session. The context bounds only the handshake.
func (t Target) Connect(ctx context.Context, chat Chat) (*Session, error) {
	session := new(Session)
	connection, err := t.transport(chat, &session.stderr)
	if err != nil {
		return nil, err
	}
	// EVA's tenants hold for the life of a connection, so a revision that has one is tried first.
	session.client = client.NewClient(connection, client.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION))
	life, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	session.hangUp = hangUp
	defer context.AfterFunc(ctx, hangUp)()
	if err := session.handshake(ctx, life); err != nil {
		err = session.explain(ctx, err)
		session.Close()
		return nil, err
	}
	return session, nil
}

func (s *Session) handshake(ctx, life context.Context) error {
	if err := s.client.Start(life); err != nil {
		return err
	}
	var request mcp.InitializeRequest
	request.Params.ClientInfo = mcp.Implementation{Name: "evamcp", Version: layout.Version}
	server, err := s.client.Initialize(ctx, request)
	if err == nil {
		s.Server = *server
		return nil
	}
	if !errors.As(err, new(*transport.Error)) {
		err = &RPCError{Message: "the handshake failed: " + err.Error()}
	}
	if mayBeStateless(err) && s.discover(ctx, request) {
		return nil
	}
	return err
}

// Close ends the session, and a stdio server with it.
func (s *Session) Close() {
	_ = s.client.Close() // how a server leaves changes no result
	s.hangUp()
}

func (s *Session) explain(ctx context.Context, err error) error {
	if _, isChild := s.client.GetTransport().(*transport.Stdio); isChild && ctx.Err() == nil && errors.As(err, new(*transport.Error)) {
		s.Close() // waits for the last of its stderr
		return &ExitError{s.stderr.String()}
	}
	return cause(ctx, err)
}

// params are those of tools/list or tools/call.
type params struct {
	Cursor    string    `json:"cursor,omitempty"`
	Name      string    `json:"name,omitempty"`
	Arguments Arguments `json:"arguments,omitzero"`
	Meta      struct {
		ProgressToken string    `json:"progressToken,omitempty"`
		Revision      string    `json:"io.modelcontextprotocol/protocolVersion,omitempty"`
		Capabilities  *struct{} `json:"io.modelcontextprotocol/clientCapabilities,omitempty"`
	} `json:"_meta,omitzero"`
}

// request goes past mcp-go's types, which round large integers and drop what they do not know.
func (s *Session) request(ctx context.Context, method mcp.MCPMethod, p params) (json.RawMessage, error) {
	id := mcp.NewRequestId(fmt.Sprintf("evamcp-%d", s.lastID.Add(1)))
	header := s.stamp(method, &p)
	response, err := s.client.GetTransport().SendRequest(ctx,
		transport.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Method: string(method), Params: p, Header: header})
	switch {
	case err != nil && ctx.Err() != nil:
		s.cancel(ctx, id)
		return nil, cause(ctx, err)
	case err != nil:
		return nil, s.explain(ctx, transport.NewError(err))
	case response == nil:
		return nil, errors.New("the server closed the stream without an answer")
	case response.Error != nil:
		return nil, &RPCError{response.Error.Message}
	}
	return response.Result, nil
}

func (s *Session) cancel(ctx context.Context, id mcp.RequestId) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer stop()
	notification := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION}
	notification.Method = string(mcp.MethodNotificationCancelled)
	notification.Params.AdditionalFields = map[string]any{"requestId": id}
	_ = s.client.GetTransport().SendNotification(ctx, notification) // the caller has given up already
}

// OnProgress passes on what the server reports of running calls. Total is 0 if it is not known.
func (s *Session) OnProgress(report func(done, total float64, message string)) {
	s.client.OnNotification(func(notification mcp.JSONRPCNotification) {
		if fields := notification.Params.AdditionalFields; notification.Method == "notifications/progress" {
			done, _ := fields["progress"].(float64)
			total, _ := fields["total"].(float64)
			message, _ := fields["message"].(string)
			report(done, total, message)
		}
	})
}
