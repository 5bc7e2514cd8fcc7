package filestore

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"evamcp.dev/operator/runtime/tenant"
)

// An id is a random part and a digest of that part and the owner. It is short, because a model
// copies it; it tells nobody whose it is; and its owner is found with no search of the store.
const (
	randomLength = 16
	digestBytes  = 6
	idLength     = randomLength + 2*digestBytes
)

// NewID returns an id for a file or a job of the tenant whose UID is owner. It is a valid DNS label.
func NewID(owner string) string {
	random := strings.ToLower(rand.Text()[:randomLength])
	return random + ownerDigest(random, owner)
}

// Owner returns the allowed tenant for which NewID made id, or nil.
func Owner(binding tenant.Binding, id string) *tenant.Tenant {
	if len(id) != idLength {
		return nil
	}
	for _, t := range binding.Allowed {
		if id[randomLength:] == ownerDigest(id[:randomLength], t.UID) {
			return t
		}
	}
	return nil
}

func ownerDigest(random, owner string) string {
	digest := sha256.Sum256([]byte(random + owner))
	return hex.EncodeToString(digest[:digestBytes])
}
