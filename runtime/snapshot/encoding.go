package snapshot

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	formatVersion = 1
	maxUnpacked   = 256 << 20
)

type stored struct {
	Version int `json:"version"`
	*Snapshot
}

// Encode returns the stored form, gzipped JSON. Equal snapshots give equal bytes.
func (s *Snapshot) Encode() ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	encoder := json.NewEncoder(zipper)
	encoder.SetEscapeHTML(false)
	if err := errors.Join(encoder.Encode(stored{formatVersion, s}), zipper.Close()); err != nil {
		return nil, fmt.Errorf("encode the snapshot: %w", err)
	}
	return packed.Bytes(), nil
}

// Decode reads the stored form.
func Decode(packed []byte) (*Snapshot, error) {
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	}
	plain, err := io.ReadAll(io.LimitReader(unzipper, maxUnpacked))
	if err != nil {
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	}
	read := stored{Snapshot: new(Snapshot)}
	err = json.Unmarshal(plain, &read)
	if read.Version > formatVersion {
		return nil, fmt.Errorf("the snapshot has format version %d, and this release reads %d; run the runtime of the operator's release", read.Version, formatVersion)
	}
	if err != nil || read.Version != formatVersion {
		return nil, errors.New("the snapshot is damaged: it is not the JSON that the operator writes")
	}
	return read.Snapshot, nil
}

// Hash names a stored form. A pod reports the hash of the snapshot that it serves.
func Hash(packed []byte) string {
	digest := sha256.Sum256(packed)
	return hex.EncodeToString(digest[:12])
}
