// Package transport carries messages between clients and the gateway: Streamable HTTP, HTTP with SSE, and stdio.
package transport

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"evamcp.dev/operator/runtime/gateway"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/peer"
	"evamcp.dev/operator/runtime/wire"
)

// Handler serves a server's public routes, to clients and to its other replicas alike.
type Handler struct {
	Gateway *gateway.Gateway
	Peers   *peer.Set
	// API returns the handler of a path under layout.APIPath, or nil. Such a handler checks its own credentials.
	API func(path string) http.Handler

	pairs sync.Map // by chat, the *connection of each SSE stream
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	origin, refusal := h.Gateway.CheckOrigin(r.Header)
	if refusal != nil {
		writeRefusal(w, nil, refusal)
		return
	}
	if origin != "" && !peer.Forwarded(r) && allowBrowser(w, r, origin) {
		return
	}
	// The prefix is optional, for proxies that strip it.
	prefix := h.Gateway.Path()
	if !h.route(w, r, strings.TrimPrefix(r.URL.Path, prefix)) && !h.route(w, r, r.URL.Path) {
		writeRefusal(w, nil, wire.Refusef(http.StatusNotFound,
			"nothing is at this path; MCP is at %s (Streamable HTTP) and %s (SSE)", prefix+layout.MCPPath, prefix+layout.SSEPath))
	}
}

func (h *Handler) route(w http.ResponseWriter, r *http.Request, path string) bool {
	var serve func(http.ResponseWriter, *http.Request, *gateway.Claims) *wire.Error
	switch path {
	case layout.MCPPath, layout.MCPPath + "/":
		serve = h.streamable
	case layout.SSEPath, layout.SSEPath + "/":
		serve = h.eventPair
	default:
		api := h.API(path)
		if api != nil {
			api.ServeHTTP(w, r)
		}
		return api != nil
	}
	claims, refusal := h.Gateway.Admit(r.Header)
	if refusal == nil {
		refusal = serve(w, r, &claims)
	}
	if refusal != nil {
		writeRefusal(w, nil, refusal)
	}
	return true
}

// allowBrowser lets a page of an allowed origin read the response, and reports whether it has answered a preflight.
func allowBrowser(w http.ResponseWriter, r *http.Request, origin string) bool {
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", wire.HeaderSession+", Content-Disposition")
	header.Add("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE")
	header["Access-Control-Allow-Headers"] = r.Header["Access-Control-Request-Headers"]
	w.WriteHeader(http.StatusNoContent)
	return true
}

func notAllowed(w http.ResponseWriter, allowed, advice string) *wire.Error {
	w.Header().Set("Allow", allowed)
	return wire.Refusef(http.StatusMethodNotAllowed, "%s", advice)
}

// readBody returns a buffer for the caller to release.
func (h *Handler) readBody(r *http.Request) (*wire.Buffer, *wire.Error) {
	body := wire.NewBuffer()
	err := body.ReadAll(r.Body, r.ContentLength)
	if err == nil {
		return body, nil
	}
	body.Release()
	if errors.Is(err, wire.ErrTooLarge) {
		return nil, h.Gateway.Refuse(wire.Refusef(http.StatusRequestEntityTooLarge, "%v", err))
	}
	return nil, h.Gateway.Refuse(wire.Refusef(http.StatusBadRequest, "the request's body was cut off or came too slowly; send it again"))
}

// sendHome reports whether it has had another replica, home or its successor, deal with the request.
func (h *Handler) sendHome(w http.ResponseWriter, r *http.Request, s *gateway.Session, home string, body, id []byte) bool {
	if home == "" {
		return false
	}
	if peer.Forwarded(r) {
		// New work would keep a stopping replica alive, so it goes to the successor, unless it is for no chat.
		declined := s.Chat != "" && h.Gateway.Draining().Err() != nil
		if declined {
			peer.Decline(w)
		}
		return declined
	}
	if r.Method == http.MethodGet && home != h.Peers.Self() {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(h.Gateway.Draining(), cancel)()
		r = r.WithContext(ctx)
	}
	routed, err := h.Peers.Route(w, r, body, home, s.Chat)
	if err != nil {
		writeRefusal(w, id, errReplicaLost)
	}
	return routed
}

var errReplicaLost = wire.Refusef(http.StatusBadGateway,
	"the replica that had this request stopped before it answered; it may have acted, so check before you repeat the call")
