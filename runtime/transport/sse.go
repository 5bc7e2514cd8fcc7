package transport

import (
	"errors"
	"net/http"
	"time"

	"evamcp.dev/operator/runtime/gateway"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/peer"
	"evamcp.dev/operator/runtime/wire"
)

const (
	sessionParameter = "sessionId"
	// lingerTime is how long a stream stays open after its last response. The official
	// Go client drops the messages that it has not yet handled when it sees the end.
	lingerTime = time.Second
)

// eventPair serves HTTP with SSE: a GET stream for what we send, and POSTs for what the client sends.
func (h *Handler) eventPair(w http.ResponseWriter, r *http.Request, claims *gateway.Claims) *wire.Error {
	id := r.URL.Query().Get(sessionParameter)
	switch {
	case r.Method == http.MethodGet:
		return h.openPair(w, r, claims)
	case r.Method == http.MethodPost && id != "":
		return h.postToPair(w, r, claims, id)
	}
	return notAllowed(w, "GET", "open the SSE stream with GET; Streamable HTTP is at "+h.Gateway.Path()+layout.MCPPath)
}

func (h *Handler) openPair(w http.ResponseWriter, r *http.Request, claims *gateway.Claims) *wire.Error {
	session := h.Gateway.Begin(gateway.EventPair, *claims)
	caller, refusal := h.Gateway.Check(&session)
	if refusal != nil {
		return refusal
	}
	res := newResponse(w, true)
	conn := newConnection(r.Context(), h.Gateway, session, &res.outbox)
	defer conn.close()
	h.pairs.Store(session.Chat, conn)
	defer h.pairs.Delete(session.Chat)
	endpoint := h.Gateway.Path() + layout.SSEPath + "?" + sessionParameter + "=" + h.Gateway.ID(&session)
	stream := res.open(h.Gateway, &session, "event: endpoint\ndata: "+endpoint)
	defer res.keepAlive().Stop()

	// In each case but the first, calls in flight still get their responses: a revoked tenant's say so at once.
	select {
	case <-r.Context().Done():
	case <-stream.Done():
	case <-gateway.Life(caller).Done():
	case <-h.Gateway.Draining().Done():
	}
	select {
	case <-r.Context().Done():
	case <-conn.windDown():
	}
	select {
	case <-r.Context().Done():
	case <-time.After(lingerTime - conn.quietFor()):
	}
	return nil
}

func (h *Handler) postToPair(w http.ResponseWriter, r *http.Request, claims *gateway.Claims, id string) *wire.Error {
	session, refusal := h.Gateway.Resume(gateway.EventPair, id, *claims)
	if refusal == nil {
		_, refusal = h.Gateway.Check(&session)
	}
	if refusal != nil {
		return refusal
	}
	if session.Home != h.Peers.Self() && !peer.Forwarded(r) {
		err := h.Peers.Forward(w, r, session.Home)
		switch {
		case errors.Is(err, peer.ErrGone):
			return h.Gateway.UnknownSession()
		case err != nil:
			return errReplicaLost
		}
		return nil
	}
	conn, open := h.pairs.Load(session.Chat)
	if !open {
		return h.Gateway.UnknownSession()
	}
	body, refusal := h.readBody(r)
	if refusal != nil {
		return refusal
	}
	if refusal = conn.(*connection).receive(body, r.Header, &session); refusal == nil {
		w.WriteHeader(http.StatusAccepted)
	}
	return refusal
}
