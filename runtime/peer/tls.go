package peer

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"

	"evamcp.dev/operator/runtime/seal"
)

const identityPurpose seal.Purpose = "replica"

var errStranger = errors.New("the other side does not hold this server's key ring")

// identity proves, and checks, that both ends hold the server's key ring. A stranger
// that was given a gone pod's address fails the handshake, and so is sent nothing.
type identity struct{ ring *seal.Ring }

func (i identity) config() *tls.Config {
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		NextProtos:             []string{"h2"},
		SessionTicketsDisabled: true,
		GetCertificate:         func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return i.certificate() },
		GetClientCertificate:   func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return i.certificate() },
		// There is no authority and no host name to check: verify pins the public key.
		InsecureSkipVerify: true,
		ClientAuth:         tls.RequireAnyClientCert,
		VerifyConnection:   i.verify,
	}
}

func (i identity) certificate() (*tls.Certificate, error) {
	key := ed25519.NewKeyFromSeed(i.ring.Derive(identityPurpose)[0])
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// verify accepts any key of the ring, so that replicas agree throughout a rotation.
func (i identity) verify(state tls.ConnectionState) error {
	if len(state.PeerCertificates) == 0 {
		return errStranger
	}
	presented, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
	for _, seed := range i.ring.Derive(identityPurpose) {
		if presented.Equal(ed25519.NewKeyFromSeed(seed).Public()) {
			return nil
		}
	}
	return errStranger
}
