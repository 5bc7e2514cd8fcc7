package backend

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"syscall"
	"time"
)

// Roots returns the system's authorities with those of a PEM bundle added, or nil for an empty bundle.
func Roots(bundle string) (*x509.CertPool, error) {
	if strings.TrimSpace(bundle) == "" {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(bundle, "\ufeff"))) {
		return nil, errors.New("it holds no certificate; give PEM text, which starts with -----BEGIN CERTIFICATE-----")
	}
	return roots, nil
}

func newTransport(roots *x509.CertPool) *http.Transport {
	dialer := &net.Dialer{Timeout: 30 * time.Second, ControlContext: guardForeign}
	return &http.Transport{
		Proxy:                  proxyOnce,
		DialContext:            dialer.DialContext,
		TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:    30 * time.Second,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           512,
		MaxIdleConnsPerHost:    128,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}
}

// foreignKey marks the context of a request to an address that a reply chose, and not the spec.
type foreignKey struct{}

// guardForeign keeps such a request from the link-local range, where clouds hand out a node's credentials.
func guardForeign(ctx context.Context, _, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err == nil && ctx.Value(foreignKey{}) != nil && target.Addr().Unmap().IsLinkLocalUnicast() {
		return errors.New("the reply points to a link-local address, which is never followed")
	}
	return nil
}
