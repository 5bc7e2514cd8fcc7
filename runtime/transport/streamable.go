package transport

import (
	"crypto/rand"
	"net/http"

	"evamcp.dev/operator/runtime/gateway"
	"evamcp.dev/operator/runtime/peer"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/wire"
)

// streamable serves Streamable HTTP.
func (h *Handler) streamable(w http.ResponseWriter, r *http.Request, claims *gateway.Claims) *wire.Error {
	var session gateway.Session
	if refusal := h.findSession(&session, r.Header, claims); refusal != nil {
		return refusal
	}
	if r.Method == http.MethodPost {
		return h.post(w, r, &session)
	}
	return h.getOrDelete(w, r, &session)
}

func (h *Handler) findSession(session *gateway.Session, header http.Header, claims *gateway.Claims) (refusal *wire.Error) {
	if ids := header[wire.HeaderSession]; len(ids) > 0 && ids[0] != "" {
		*session, refusal = h.Gateway.Resume(gateway.Streamable, ids[0], *claims)
	} else {
		*session = h.Gateway.Alone(*claims)
	}
	return refusal
}

func (h *Handler) getOrDelete(w http.ResponseWriter, r *http.Request, session *gateway.Session) *wire.Error {
	caller, refusal := h.Gateway.Check(session)
	switch {
	case refusal != nil:
		return refusal
	case session.Chat == "":
		return notAllowed(w, "POST", "send MCP messages by POST; GET and DELETE need a session")
	case r.Method != http.MethodGet && r.Method != http.MethodDelete:
		return notAllowed(w, "GET, POST, DELETE", "send MCP messages by POST")
	case h.Gateway.Relays() && h.sendHome(w, r, session, session.Home, nil, nil):
	case r.Method == http.MethodDelete:
		h.Gateway.End(session)
		w.WriteHeader(http.StatusNoContent)
	default:
		h.stream(w, r, session, caller)
	}
	return nil
}

// stream serves a session's stream for messages outside any request.
func (h *Handler) stream(w http.ResponseWriter, r *http.Request, session *gateway.Session, caller *source.Caller) {
	res := newResponse(w, true)
	// The official Go client gives a session up after five reconnections that brought no new event id, or one
	// that met a proxy's 502, as a quick one does after a crash. Older clients may not expect an event without a message.
	opening := ": open"
	if caller.Revision >= wire.Revision20251125 {
		opening = "retry: 5000\nid: " + rand.Text()[:8]
	}
	stream := res.open(h.Gateway, session, opening)
	defer res.close()
	defer stream.Close()
	defer res.keepAlive().Stop()
	select {
	case <-r.Context().Done():
	case <-stream.Done():
	case <-gateway.Life(caller).Done():
	case <-h.Gateway.Draining().Done():
	}
}

// open makes the response a session's stream. It is registered before the client
// sees its first event, so that the client misses nothing from then on.
func (res *response) open(g *gateway.Gateway, session *gateway.Session, firstEvent string) *gateway.Stream {
	res.writing.Lock()
	defer res.writing.Unlock()
	stream := g.OpenStream(session, res)
	if res.event(firstEvent, nil) != nil {
		res.fail()
	}
	return stream
}

func (h *Handler) post(w http.ResponseWriter, r *http.Request, session *gateway.Session) *wire.Error {
	body, refusal := h.readBody(r)
	if refusal != nil {
		return refusal
	}
	defer body.Release()
	exchange, refusal := h.Gateway.Receive(session, r.Header, body.Bytes)
	if refusal != nil {
		writeRefusal(w, exchange.ID(), refusal)
		return nil
	}
	if h.sendHome(w, r, session, exchange.Home(), body.Bytes, exchange.ID()) {
		return nil
	}
	if exchange.Opens() {
		w.Header()[wire.HeaderSession] = []string{h.Gateway.ID(session)}
	}

	res := newResponse(w, acceptsEvents(r))
	requests, stray := exchange.Start(r.Context(), res)
	if requests == 0 {
		if stray && !peer.Forwarded(r) {
			h.Peers.Broadcast(r, body.Bytes, session.Home)
		}
		w.WriteHeader(http.StatusAccepted)
		return nil
	}
	if !exchange.Brief() {
		defer res.keepAlive().Stop()
	}
	reply := wire.NewBuffer()
	defer reply.Release()
	var status int
	reply.Bytes, status = exchange.Finish(reply.Bytes)
	res.finish(r, reply.Bytes, status)
	return nil
}
