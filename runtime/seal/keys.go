package seal

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	keysVersion = 1
	secretSize  = 32
)

// Key is one secret of a server's key ring.
type Key struct {
	Secret  []byte    `json:"secret"`
	Created time.Time `json:"created"`
}

// Keys is a key ring as it is stored. The first key seals, and every key opens.
type Keys []Key

// NewKey returns a random key.
func NewKey(now time.Time) Key {
	secret := make([]byte, secretSize)
	rand.Read(secret)
	return Key{Secret: secret, Created: now.UTC().Truncate(time.Second)}
}

type storedKeys struct {
	Version int  `json:"version"`
	Keys    Keys `json:"keys"`
}

// Encode returns the stored form.
func (k Keys) Encode() ([]byte, error) { return json.Marshal(storedKeys{keysVersion, k}) }

// DecodeKeys reads the stored form.
func DecodeKeys(data []byte) (Keys, error) {
	var stored storedKeys
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, errors.New("the key ring is damaged; restore it from a backup")
	}
	if stored.Version != keysVersion {
		return nil, fmt.Errorf("the key ring has format version %d, and this release reads %d; upgrade evamcp", stored.Version, keysVersion)
	}
	return stored.Keys, stored.Keys.check()
}

func (k Keys) check() error {
	if len(k) == 0 {
		return errors.New("the key ring is empty; restore it from a backup")
	}
	for i, key := range k {
		if len(key.Secret) != secretSize {
			return fmt.Errorf("key %d of the key ring is not %d bytes long; restore it from a backup", i, secretSize)
		}
	}
	return nil
}
