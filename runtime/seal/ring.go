// Package seal makes tokens that only holders of a server's key ring can read or forge.
package seal

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"sync/atomic"

	"golang.org/x/crypto/chacha20poly1305"
)

// A token is base64url of: version, key id, nonce, XChaCha20-Poly1305 ciphertext.
// The nonce is long enough to be random however many tokens one key seals.
const (
	tokenVersion = 1
	keyIDSize    = 4
	nonceStart   = 1 + keyIDSize
	headerSize   = nonceStart + chacha20poly1305.NonceSizeX
)

// ErrInvalid is the one answer for a token that is damaged, forged, for another purpose or from a retired key.
var ErrInvalid = errors.New("the token is not valid")

var encoding = base64.RawURLEncoding.Strict()

// Purpose keeps kinds of token apart: a token opens only for the purpose it was sealed for.
type Purpose string

// Ring seals and opens tokens. Its keys can be replaced while it is in use. Call Set first.
type Ring struct{ keys atomic.Pointer[[]cipherKey] }

type cipherKey struct {
	id     string
	secret []byte
	aead   cipher.AEAD
}

// NewRing returns a ring that holds keys.
func NewRing(keys Keys) (*Ring, error) {
	ring := new(Ring)
	return ring, ring.Set(keys)
}

// Set replaces the keys.
func (r *Ring) Set(keys Keys) error {
	if err := keys.check(); err != nil {
		return err
	}
	ciphers := make([]cipherKey, len(keys))
	for i, key := range keys {
		aead, err := chacha20poly1305.NewX(derive(key.Secret, "token"))
		if err != nil {
			return err
		}
		ciphers[i] = cipherKey{id: string(derive(key.Secret, "id")[:keyIDSize]), secret: key.Secret, aead: aead}
	}
	r.keys.Store(&ciphers)
	return nil
}

// Seal returns a token, safe in a URL path or a header, that holds contents.
func (r *Ring) Seal(purpose Purpose, contents []byte) string {
	key := (*r.keys.Load())[0]
	token := make([]byte, headerSize, headerSize+len(contents)+key.aead.Overhead())
	token[0] = tokenVersion
	copy(token[1:], key.id)
	rand.Read(token[nonceStart:])
	return encoding.EncodeToString(key.aead.Seal(token, token[nonceStart:], contents, []byte(purpose)))
}

// Open returns the contents of a token.
func (r *Ring) Open(purpose Purpose, token string) ([]byte, error) {
	raw, err := encoding.DecodeString(token)
	if err != nil || len(raw) < headerSize || raw[0] != tokenVersion {
		return nil, ErrInvalid
	}
	for _, key := range *r.keys.Load() {
		if key.id == string(raw[1:nonceStart]) {
			sealed := raw[headerSize:]
			contents, err := key.aead.Open(sealed[:0], raw[nonceStart:headerSize], sealed, []byte(purpose))
			if err != nil {
				break
			}
			return contents, nil
		}
	}
	return nil, ErrInvalid
}

// Derive returns a 32-byte secret for purpose from each key, the sealing key's first.
func (r *Ring) Derive(purpose Purpose) [][]byte {
	var secrets [][]byte
	for _, key := range *r.keys.Load() {
		secrets = append(secrets, derive(key.secret, "derived "+string(purpose)))
	}
	return secrets
}

func derive(secret []byte, label string) []byte {
	key, err := hkdf.Key(sha256.New, secret, nil, "evamcp "+label, secretSize)
	if err != nil {
		panic(err) // only for a length that HKDF cannot produce
	}
	return key
}
