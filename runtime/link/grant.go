package link

import (
	"strconv"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/seal"
)

// Direction is the way that a link lets a file travel. A link opens for no other.
type Direction string

// The directions.
const (
	Uploading   Direction = "upload"
	Downloading Direction = "download"
)

// grant is what a link's token holds: a file of the store, or a link of an upstream.
type grant struct {
	owner   string
	expires time.Time
	file    filestore.Draft // its ID, Name and Lifetime
	tag     string
	remote  Remote
}

// A grant is its fields with a NUL between them, which no name or URL holds.
// It is not JSON because a model has to copy the link, and each character costs.
const (
	grantVersion = "1"
	grantFields  = 10
	separator    = "\x00"
	numberBase   = 36
)

func (g *grant) seal(ring *seal.Ring, direction Direction) string {
	return ring.Seal(seal.Purpose(direction), []byte(g.encode()))
}

func (g *grant) encode() string {
	return strings.Join([]string{
		grantVersion, g.owner, strconv.FormatInt(g.expires.UnixMilli(), numberBase),
		g.file.ID, g.file.Name, strconv.FormatInt(g.file.Lifetime.Milliseconds(), numberBase), g.tag,
		g.remote.Upstream, g.remote.Home, g.remote.URL,
	}, separator)
}

func openGrant(ring *seal.Ring, direction Direction, token string) (*grant, bool) {
	contents, err := ring.Open(seal.Purpose(direction), token)
	if err != nil {
		return nil, false
	}
	return decodeGrant(string(contents))
}

func decodeGrant(contents string) (*grant, bool) {
	fields := strings.SplitN(contents, separator, grantFields)
	if len(fields) != grantFields || fields[0] != grantVersion {
		return nil, false
	}
	expires, expiresErr := strconv.ParseInt(fields[2], numberBase, 64)
	lifetime, lifetimeErr := strconv.ParseInt(fields[5], numberBase, 64)
	return &grant{
		owner: fields[1], expires: time.UnixMilli(expires),
		file:   filestore.Draft{ID: fields[3], Name: fields[4], Lifetime: time.Duration(lifetime) * time.Millisecond},
		tag:    fields[6],
		remote: Remote{Upstream: fields[7], Home: fields[8], URL: fields[9]},
	}, expiresErr == nil && lifetimeErr == nil
}
