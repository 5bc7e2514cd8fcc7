package gateway

import (
	"bytes"
	"net/http"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"evamcp.dev/operator/runtime/wire"
)

// readRevision settles the revision of a request: the session's, or in a stateless revision its own.
func (e *Exchange) readRevision(s *Session, message *wire.Message) *wire.Error {
	stated := wire.Revision(first(e.header, wire.HeaderRevision))
	meta := message.Fields.Settings("_meta")
	own := wire.Revision(meta.Text(wire.MetaRevision))
	switch {
	case own != "" && (!slices.Contains(legacyRevisions, own) || stated.Stateless()):
		return e.readStateless(s, message, meta, own)
	case message.Method == "initialize" || stated == "":
		return nil
	case stated.Stateless() && !message.IsRequest():
		e.caller.Revision = stated
		return nil
	case stated.Known() && stated.Stateless():
		return badRequest(wire.CodeInvalidParams, "params._meta must hold %q and %q", wire.MetaRevision, wire.MetaCapabilities)
	case !stated.Known():
		return unsupportedRevision(stated, e.state.revisions)
	case s.Chat == "":
		e.caller.Revision = stated
	}
	return nil
}

func (e *Exchange) readStateless(s *Session, message *wire.Message, meta wire.Object, revision wire.Revision) *wire.Error {
	offered := e.state.revisions
	if s.kind == EventPair {
		offered = legacyRevisions
	}
	if s.kind == Streamable && first(e.header, wire.HeaderRevision) != string(revision) {
		return badRequest(wire.CodeHeaderMismatch, "the %s header must be %.32q, as in the body", wire.HeaderRevision, revision)
	}
	if !slices.Contains(offered, revision) {
		return unsupportedRevision(revision, offered)
	}
	capabilities := meta.Get(wire.MetaCapabilities)
	if message.IsRequest() && !bytes.HasPrefix(capabilities, []byte("{")) {
		return badRequest(wire.CodeInvalidParams, "params._meta must hold %q, an object", wire.MetaCapabilities)
	}
	e.caller.Chat, e.caller.Revision, e.caller.Capabilities = "", revision, bytes.Clone(capabilities)
	if s.kind != Streamable {
		return nil
	}
	// A proxy may have routed by the headers, so they must say what the body says.
	err := mcp.ValidateStandardHeadersFunc(e.header.Get, string(revision), mcp.MCPMethod(message.Method), func() (string, bool) {
		if message.Method == "resources/read" {
			return wire.Text(message.Fields.Get("uri"))
		}
		return wire.Text(message.Fields.Get("name"))
	})
	if err != nil {
		return badRequest(wire.CodeHeaderMismatch, "%.500s", err.Error())
	}
	return nil
}

func badRequest(code int, format string, args ...any) *wire.Error {
	refusal := wire.Errorf(code, format, args...)
	refusal.Status = http.StatusBadRequest
	return refusal
}

// Methods that exist only before, or only since, the stateless revisions.
var (
	sessionMethods   = []string{"initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"}
	statelessMethods = []string{"server/discover", "subscriptions/listen"}
	cacheableMethods = []string{"server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list", "resources/read"}
)

func existsIn(revision wire.Revision, method string) bool {
	if revision.Stateless() {
		return !slices.Contains(sessionMethods, method)
	}
	return !slices.Contains(statelessMethods, method)
}

// statelessStatus is the HTTP status that the stateless revisions give an error.
func statelessStatus(code int) int {
	switch code {
	case wire.CodeMethodNotFound:
		return http.StatusNotFound
	case wire.CodeHeaderMismatch, wire.CodeMissingCapability, wire.CodeUnsupportedRevision:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// stamp adds what the stateless revisions require to the result that starts at start.
func (c *call) stamp(start int) error {
	written := wire.NewBuffer()
	defer written.Release()
	written.Bytes = append(written.Bytes, c.result.JSON[start:]...)
	result, err := wire.ParseObject(written.Bytes)
	if err != nil {
		return wire.Errorf(wire.CodeInternal, "the result cannot be sent: %v", err)
	}
	if result.Get("resultType") == nil {
		result = result.With("resultType", []byte(`"complete"`))
	}
	// What we serve differs by tenant, so no cache may share or keep it.
	if slices.Contains(cacheableMethods, c.Message.Method) && result.Text("resultType") == "complete" {
		result = result.With("ttlMs", []byte("0")).With("cacheScope", []byte(`"private"`))
	}
	meta := result.Object("_meta").With(wire.MetaServerInfo, c.state.serverInfo)
	c.result.JSON = result.With("_meta", meta.AppendTo(nil)).AppendTo(c.result.JSON[:start])
	return nil
}
