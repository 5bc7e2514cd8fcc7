// Package source is the seam between the gateway and everything that can be called.
package source

import (
	"context"
	"net/http"

	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

// Caller is the connection that a request came on. It does not change, and may be kept.
type Caller struct {
	// Binding has no Primary in a source check, which reaches only Source.Tools and Relay.Offer.
	tenant.Binding
	// Chat names the session or stream. It is empty for a stateless request.
	Chat string
	// Home is the replica that opened the chat, for Relay.Home to return.
	Home     string
	Revision wire.Revision
	// Capabilities is the client's raw capabilities object.
	Capabilities []byte
	// LinkBase is the origin and path prefix that links start with (rule S13).
	LinkBase string
}

// Request is one request of a client. It and its bytes are valid only until the handler returns.
type Request struct {
	*Caller
	Message *wire.Message
	// Header is nil over stdio. It holds the caller's token, so never pass it on.
	Header http.Header
	// Client sends on the stream that will carry the response.
	Client Client
}

// Arguments returns the raw arguments of a tool call, or nil.
func (r *Request) Arguments() []byte { return r.Message.Fields.Get("arguments") }

// Client is the way back to a chat. Its methods are safe for concurrent use, and copy their arguments.
type Client interface {
	// Notify sends a notification. It never blocks: a client that does not read loses its stream.
	Notify(method string, params []byte)
	// Ask sends a request and waits for the raw result. The client's own error is a *wire.Error.
	// A stateless client cannot be asked.
	Ask(ctx context.Context, method string, params []byte) ([]byte, error)
}

// Handler answers a request by writing to result. A *wire.Error is sent as a JSON-RPC error. Any other
// error is masked and sent as a tool error, or for other methods than tools/call, as an internal error.
// ctx ends when the client cancels or leaves, and when the primary tenant is revoked.
type Handler func(ctx context.Context, request *Request, result *Result) error

// Tool is one tool, as listed and as called.
type Tool struct {
	Name string
	// Definition is the raw entry of tools/list.
	Definition []byte
	// Builtin tools are exempt from tenants' tool lists.
	Builtin bool
	Call    Handler
}

// Source offers tools. The gateway applies tenants' tool lists and limits,
// and gives a name to the first source that has it (rule S15).
type Source interface {
	// Tools returns the caller's tools, in a stable order. The gateway does not modify them.
	Tools(ctx context.Context, caller *Caller) []*Tool
	// Tool returns one tool, or nil. An error says why a tool of that name may exist but cannot be reached.
	Tool(ctx context.Context, caller *Caller, name string) (*Tool, error)
}

// Relay is the source that stands for all of a server's upstreams, and carries the rest of the protocol.
type Relay interface {
	Source
	// Offer returns what the handshake announces besides tools.
	Offer(ctx context.Context, caller *Caller) Offer
	// Handle answers every request that the gateway does not: prompts, resources, completion, logging and
	// unknown methods. A subscriptions/listen arrives as a resources/subscribe for each URI, on a Chat of its own.
	Handle(ctx context.Context, request *Request, result *Result) error
	// Notify takes a client's notification, other than initialized and cancelled.
	Notify(caller *Caller, message *wire.Message)
	// Home returns the replica that must handle a message, or "" if any can. It must not block.
	// A client's answers to Ask are delivered to Caller.Home, so a call that may ask belongs there.
	Home(caller *Caller, message *wire.Message) string
	// EndChat releases what a chat holds. Most chats are abandoned without it.
	EndChat(chat string)
}

// Offer is the upstreams' part of a handshake.
type Offer struct {
	// Capabilities are server capabilities, such as prompts and resources.
	Capabilities wire.Object
	// Instructions are used when the spec has none.
	Instructions string
}

// Chats reaches clients outside any request. The gateway implements it.
type Chats interface {
	// Client returns the way to a chat's own stream on this replica. While the chat
	// has none open, notifications are dropped and questions fail.
	Client(chat string) Client
	// Listening reports whether a chat has its own stream open on this replica.
	Listening(chat string) bool
	// ListChanged sends a list_changed notification to each stream of a tenant on this replica.
	ListChanged(tenantUID, method string)
}
