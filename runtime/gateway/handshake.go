package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/wire"
)

// maxCapabilities is how much of a client's capabilities a session id holds as they came.
const maxCapabilities = 256

var emptyObject = []byte("{}")

// offeredRevisions leaves the stateless revision out where a chat has its own process: it cannot tell chats apart.
func offeredRevisions(program *snapshot.Program) []wire.Revision {
	if slices.ContainsFunc(program.Upstreams, func(u snapshot.Upstream) bool { return !u.SharedByTenant }) {
		return legacyRevisions
	}
	return wire.Revisions
}

var legacyRevisions = slices.DeleteFunc(slices.Clone(wire.Revisions), wire.Revision.Stateless)

func serverInfo(name string) []byte {
	return append(wire.AppendText([]byte(`{"name":`), name), `,"version":"`+layout.Version+`"}`...)
}

// negotiate applies an initialize request to the session.
func (s *Session) negotiate(params wire.Object) {
	s.revision = wire.Revision(params.Text("protocolVersion"))
	if !slices.Contains(legacyRevisions, s.revision) {
		s.revision = legacyRevisions[0]
	}
	s.capabilities = keptCapabilities(params)
	if s.kind == Streamable {
		s.Chat = newChat()
	}
}

// keptCapabilities returns the client's capabilities, or if they are long, the standard ones that decide what it may be asked.
func keptCapabilities(params wire.Object) []byte {
	given := params.Settings("capabilities")
	if len(given) == 0 {
		return nil
	}
	var compact bytes.Buffer
	if json.Compact(&compact, params.Get("capabilities")) == nil && compact.Len() <= maxCapabilities {
		return compact.Bytes()
	}
	var kept wire.Object
	for _, name := range []string{"elicitation", "roots", "sampling"} {
		capability := given.Settings(name)
		if capability == nil {
			continue
		}
		var features wire.Object
		for _, feature := range []string{"context", "form", "tools", "url"} {
			if capability.Get(feature) != nil {
				features = features.With(feature, emptyObject)
			}
		}
		if string(capability.Get("listChanged")) == "true" {
			features = features.With("listChanged", []byte("true"))
		}
		kept = kept.With(name, features.AppendTo(nil))
	}
	return kept.AppendTo(nil)
}

func (c *call) initialize(ctx context.Context) {
	result := wire.AppendText(append(c.result.JSON, `{"protocolVersion":`...), string(c.Revision))
	result = append(append(result, `,"serverInfo":`...), c.state.serverInfo...)
	c.result.JSON = c.appendOffer(ctx, result)
}

func (c *call) discover(ctx context.Context) {
	c.result.JSON = c.appendOffer(ctx, appendRevisions(append(c.result.JSON, `{"supportedVersions":`...), c.state.revisions))
}

// appendOffer ends a handshake's result.
func (c *call) appendOffer(ctx context.Context, result []byte) []byte {
	offer := c.offer(ctx)
	result = offer.Capabilities.AppendTo(append(result, `,"capabilities":`...))
	if instructions := cmp.Or(c.state.Program.Instructions, offer.Instructions); instructions != "" {
		result = wire.AppendText(append(result, `,"instructions":`...), instructions)
	}
	return append(result, '}')
}

var toolsCapability = []byte(`{"listChanged":true}`)

func (c *call) offer(ctx context.Context) (offer source.Offer) {
	if c.state.Relay != nil {
		offer = c.state.Relay.Offer(ctx, c.Caller)
	}
	offer.Capabilities = offer.Capabilities.With("tools", toolsCapability)
	return offer
}

func appendRevisions(dst []byte, revisions []wire.Revision) []byte {
	dst = append(dst, '[')
	for i, revision := range revisions {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = wire.AppendText(dst, string(revision))
	}
	return append(dst, ']')
}

func unsupportedRevision(requested wire.Revision, supported []wire.Revision) *wire.Error {
	refusal := wire.Errorf(wire.CodeUnsupportedRevision, "this server does not offer MCP revision %.32q here; use one of %v", requested, supported)
	refusal.Status = http.StatusBadRequest
	refusal.Data = append(appendRevisions(append(wire.AppendText([]byte(`{"requested":`), string(requested)), `,"supported":`...), supported), '}')
	return refusal
}
