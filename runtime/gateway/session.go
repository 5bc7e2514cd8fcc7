package gateway

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"strings"

	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

// A session id is a sealed token. Its contents are lines: the format version, chat, home, revision,
// primary id, its UID, link origin, allowed list, digest of a list too long to hold, and capabilities.
const (
	sessionVersion = "1"
	sessionLines   = 10
	// maxSessionContents keeps the sealed id under 1 KiB, unless the primary's id and the origin are both very long.
	maxSessionContents = 720
	chatLength         = 20
)

// Kind is the transport of a session. An id of one kind opens no session of another.
type Kind seal.Purpose

// The kinds of session.
const (
	Streamable Kind = "session"
	EventPair  Kind = "sse session" // HTTP with SSE
	Stdio      Kind = "stdio"
)

// Session is what holds for the life of a connection (rules C2, S2).
type Session struct {
	Claims
	// Chat is empty for a request that is on its own.
	Chat string
	// Home is the replica that opened the chat.
	Home string

	kind         Kind
	primaryUID   string
	revision     wire.Revision
	capabilities []byte
}

// Alone returns the session of a Streamable HTTP request that names none. An initialize makes it a chat.
func (g *Gateway) Alone(claims Claims) Session {
	return Session{Claims: claims, Home: g.self, kind: Streamable, revision: wire.Revision20250326}
}

// Begin opens the chat of an SSE stream or of stdio.
func (g *Gateway) Begin(kind Kind, claims Claims) Session {
	return Session{Claims: claims, Chat: newChat(), Home: g.self, kind: kind, revision: wire.Revision20241105}
}

func newChat() string { return rand.Text()[:chatLength] }

// Continue gives s the link origin of a later request of its chat, until restore is called (rule S13).
func (s *Session) Continue(later *Session) (restore func()) {
	opening := s.origin
	s.origin = later.origin
	return func() { s.origin = opening }
}

// ID seals the session, so that any replica can resume it. Call it once the session has been bound.
func (g *Gateway) ID(s *Session) string {
	var list, digest string // neither is needed for the primary alone
	if len(s.tenants.Allowed) > 1 {
		list = strings.Join(s.tenants.Allowed, ",")
	}
	encode := func() string {
		return strings.Join([]string{
			sessionVersion, s.Chat, s.Home, string(s.revision), s.tenants.Primary, s.primaryUID,
			s.origin, list, digest, string(s.capabilities),
		}, "\n")
	}
	contents := encode()
	if len(contents) > maxSessionContents && list != "" {
		list, digest = "", listDigest(s.tenants.Allowed)
		contents = encode()
	}
	return g.ring.Seal(seal.Purpose(s.kind), []byte(contents))
}

func listDigest(ids []string) string {
	digest := sha256.Sum256([]byte(strings.Join(ids, ",")))
	return strings.ReplaceAll(string(digest[:16]), "\n", " ")
}

// Resume opens a session id, and checks a later request's claims against it (rule S2).
func (g *Gateway) Resume(kind Kind, id string, claims Claims) (Session, *wire.Error) {
	contents, err := g.ring.Open(seal.Purpose(kind), id)
	var line [sessionLines]string
	for i, rest := 0, string(contents); i < sessionLines; i++ {
		line[i], rest, _ = strings.Cut(rest, "\n")
	}
	if err != nil || line[0] != sessionVersion || g.ended.has(line[1]) {
		return Session{}, g.UnknownSession()
	}
	s := Session{
		Claims: claims, Chat: line[1], Home: line[2], kind: kind, primaryUID: line[5],
		revision: wire.Revision(line[3]), capabilities: contents[len(contents)-len(line[9]):],
	}
	s.origin = cmp.Or(claims.origin, line[6])
	if refusal := s.keepTenants(line[4], cmp.Or(line[7], line[4]), line[8]); refusal != nil {
		return Session{}, g.refuse("tenant", refusal)
	}
	return s, nil
}

// keepTenants replaces the request's claim by the opening one, unless they disagree.
func (s *Session) keepTenants(primary, list, digest string) *wire.Error {
	agrees := s.tenants.Primary == "" || s.tenants.Primary == primary
	switch {
	case agrees && digest != "" && !s.listed:
		return wire.Refusef(http.StatusBadRequest,
			"this session's list of tenants is too long for its id; repeat %s and %s on every request", wire.HeaderTenant, wire.HeaderTenants)
	case digest != "":
		agrees = agrees && listDigest(s.tenants.Allowed) == digest
	case s.listed:
		agrees = agrees && strings.Join(s.tenants.Allowed, ",") == list
	case primary != "":
		s.tenants = tenant.Claim{Primary: primary, Allowed: strings.Split(list, ",")}
	}
	if !agrees {
		return wire.Refusef(http.StatusForbidden, "this session was opened for other tenants; open a new connection to change them")
	}
	return nil
}

// UnknownSession records and returns the refusal for a session that is not, or no longer, there.
func (g *Gateway) UnknownSession() *wire.Error {
	return g.refuse("session", wire.Refusef(http.StatusNotFound, "the session is unknown or has ended; connect again"))
}

// Check binds a session to the active tenants, for a request that carries no message.
func (g *Gateway) Check(s *Session) (*source.Caller, *wire.Error) {
	caller := new(source.Caller)
	return caller, g.bind(g.state.Load(), s, caller)
}

// bind fills in the caller. The first binding fixes the primary's UID, so that a
// new tenant with the same id does not take over the session (rule S9).
func (g *Gateway) bind(state *state, s *Session, caller *source.Caller) *wire.Error {
	binding, refusal := state.Tenants.Bind(s.tenants)
	if binding.Primary != nil {
		if s.primaryUID = cmp.Or(s.primaryUID, binding.Primary.UID); s.primaryUID != binding.Primary.UID {
			refusal = tenant.Forbidden(s.tenants.Primary)
		}
	}
	if refusal != nil {
		return g.refuse("tenant", refusal)
	}
	*caller = source.Caller{
		Binding: binding, Chat: s.Chat, Home: s.Home,
		Revision: s.revision, Capabilities: s.capabilities, LinkBase: state.linkBase,
	}
	if len(s.capabilities) == 0 {
		caller.Capabilities = emptyObject
	}
	if s.origin != "" {
		caller.LinkBase = s.origin + state.Server.Path
	}
	return nil
}

// End ends a chat on this replica: its calls, its stream and what upstreams hold for it.
func (g *Gateway) End(s *Session) {
	g.ended.add(s.Chat)
	g.calls.cancelChat(s.Chat)
	if stream := g.streams.get(s.Chat); stream != nil {
		stream.Close()
	}
	if relay := g.state.Load().Relay; relay != nil {
		relay.EndChat(s.Chat)
	}
}
