// Package peer reaches the other replicas of a server, for what lives in one pod only.
package peer

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"sync"
	"syscall"
	"time"

	"evamcp.dev/operator/runtime/seal"
)

const (
	dialTimeout      = time.Second
	handshakeTimeout = 5 * time.Second
	broadcastTimeout = 5 * time.Second
	pingInterval     = 5 * time.Second
)

// ErrGone means that a replica did not take a request, so nothing was done and nothing has been written.
var ErrGone = errors.New("the replica is gone")

// Set is the replicas of one server, as one of them sees them.
type Set struct {
	self      string
	identity  identity
	members   members
	transport *http.Transport
	log       *slog.Logger
}

// NewSet returns the set of the replica at self. With no address and no lookup, the replica is alone.
func NewSet(self string, lookup Lookup, ring *seal.Ring, log *slog.Logger) *Set {
	s := &Set{self: self, identity: identity{ring}, members: members{lookup: lookup, silent: map[string]time.Time{}}, log: log}
	// HTTP/2, because its GOAWAY says for certain which requests a stopping replica did not act on.
	var protocols http.Protocols
	protocols.SetHTTP2(true)
	s.transport = &http.Transport{
		Protocols: &protocols, DialTLSContext: s.dial, DisableCompression: true, IdleConnTimeout: time.Minute,
		HTTP2: &http.HTTP2Config{SendPingTimeout: pingInterval, PingTimeout: pingInterval},
	}
	return s
}

// Self is this replica's address.
func (s *Set) Self() string { return s.self }

// Listen returns a listener that admits only the server's own replicas.
func (s *Set) Listen(inner net.Listener) net.Listener {
	return tls.NewListener(inner, s.identity.config())
}

// Forwarded reports whether r came from another replica. Only the listener of Listen has TLS.
func Forwarded(r *http.Request) bool { return r.TLS != nil }

// Close drops idle connections.
func (s *Set) Close() { s.transport.CloseIdleConnections() }

func (s *Set) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if s.members.isSilent(ctx, address) {
		return nil, ErrGone
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		// A refusal costs no time, and may come from a pod that is about to listen.
		if ctx.Err() == nil && !errors.Is(err, syscall.ECONNREFUSED) {
			s.members.markSilent(address)
		}
		return nil, fmt.Errorf("%w: %w", ErrGone, err)
	}
	secured := tls.Client(conn, s.identity.config())
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if err := secured.HandshakeContext(ctx); err != nil {
		s.members.markSilent(address)
		return nil, fmt.Errorf("%w: %w", ErrGone, errors.Join(err, conn.Close()))
	}
	return secured, nil
}

// Forward streams a request to the replica at home, and its response back. On an error it has written nothing.
func (s *Set) Forward(w http.ResponseWriter, r *http.Request, home string) (err error) {
	if s.self == "" {
		return ErrGone
	}
	proxy := httputil.ReverseProxy{
		Transport:  s.transport,
		BufferPool: copyBuffers{},
		ErrorLog:   slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
		Rewrite:    func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "https", home },
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusMisdirectedRequest {
				return ErrGone
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) { err = cause },
	}
	control := http.NewResponseController(w)
	if r.GetBody == nil && r.ContentLength != 0 {
		_ = control.EnableFullDuplex() // a refusal may come before the whole body has gone
		defer r.Body.Close()           // in full duplex, net/http expects the handler to have finished with it
		streamed := *r
		streamed.Body = &pacedBody{ReadCloser: r.Body, control: control}
		r = &streamed
	}
	proxy.ServeHTTP(&pacedWriter{w, control}, r)
	return err
}

// Decline tells the replica that forwarded a request to take it elsewhere.
func Decline(w http.ResponseWriter) { w.WriteHeader(http.StatusMisdirectedRequest) }

// Route forwards a request, whose body has been read, to home or, if that is gone, to its successor for key.
// It reports false if this replica is the one to serve it.
func (s *Set) Route(w http.ResponseWriter, r *http.Request, body []byte, home, key string) (bool, error) {
	if home == s.self {
		return false, nil
	}
	body = bytes.Clone(body) // the transport may still be reading it after a failure
	err := s.Forward(w, withBody(r.Context(), r, body), home)
	if !errors.Is(err, ErrGone) {
		return true, err
	}
	candidates := append(s.others(r.Context(), home), s.self)
	rank(candidates, key)
	for _, candidate := range candidates[:slices.Index(candidates, s.self)] {
		if err = s.Forward(w, withBody(r.Context(), r, body), candidate); !errors.Is(err, ErrGone) {
			return true, err
		}
	}
	return false, nil
}

// Broadcast sends a request, whose body has been read, to home and every other replica, and waits for them.
func (s *Set) Broadcast(r *http.Request, body []byte, home string) {
	if s.self == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), broadcastTimeout)
	defer cancel()
	targets := s.others(ctx, home)
	if home != s.self {
		targets = append(targets, home)
	}
	body = bytes.Clone(body)
	var sent sync.WaitGroup
	for _, target := range targets {
		sent.Go(func() {
			request := withBody(ctx, r, body)
			request.URL.Scheme, request.URL.Host, request.RequestURI = "https", target, ""
			response, err := s.transport.RoundTrip(request)
			if err == nil {
				err = response.Body.Close()
			}
			if err != nil {
				s.log.Debug("a replica did not take a message", "replica", target, "error", err)
			}
		})
	}
	sent.Wait()
}

func (s *Set) others(ctx context.Context, except string) []string {
	return slices.DeleteFunc(s.members.list(ctx), func(address string) bool { return address == s.self || address == except })
}

func withBody(ctx context.Context, r *http.Request, body []byte) *http.Request {
	r = r.Clone(ctx)
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return r
}
