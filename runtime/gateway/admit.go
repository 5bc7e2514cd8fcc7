package gateway

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

const maxOrigin = len("https://") + 253 + len(":65535")

type tokenDigest = [sha256.Size]byte

// Claims is what a request says of itself before its body is read.
type Claims struct {
	tenants tenant.Claim
	listed  bool   // the allowed list was given, not implied
	origin  string // of X-Public-Base-Url
	token   tokenDigest
	trusted bool // no token is needed
}

// guard decides who may call at all (rule S1).
type guard struct {
	open    bool
	header  string
	tokens  map[tokenDigest]bool
	origins map[string]bool
}

func newGuard(server *snapshot.Server) guard {
	g := guard{
		open:    server.Auth.Disabled,
		header:  http.CanonicalHeaderKey(cmp.Or(server.Auth.Header, "Authorization")),
		tokens:  map[tokenDigest]bool{},
		origins: map[string]bool{},
	}
	for _, text := range server.Auth.TokenDigests {
		if digest, err := hex.DecodeString(text); err == nil && len(digest) == sha256.Size {
			g.tokens[tokenDigest(digest)] = true
		}
	}
	for _, allowed := range server.AllowedOrigins {
		if origin, ok := parseOrigin(allowed); ok {
			g.origins[origin] = true
		}
	}
	return g
}

// presented digests the request's token. Looking a digest up leaks nothing of a token through timing.
func (g *guard) presented(header http.Header) tokenDigest {
	token := first(header, g.header)
	if g.header == "Authorization" {
		scheme, rest, _ := strings.Cut(token, " ")
		if token = strings.TrimSpace(rest); !strings.EqualFold(scheme, "Bearer") {
			token = ""
		}
	}
	if token == "" {
		return tokenDigest{}
	}
	return sha256.Sum256([]byte(token))
}

func (g *guard) admits(claims *Claims) bool {
	return g.open || claims.trusted || g.tokens[claims.token]
}

func (g *guard) unauthorized() *wire.Error {
	form := g.header + ": <token>"
	if g.header == "Authorization" {
		form = "Authorization: Bearer <token>"
	}
	return wire.Refusef(http.StatusUnauthorized, "the server's token is missing or wrong; send the header %s", form)
}

// CheckOrigin returns the browser origin of a request, or "" if it has none, and refuses one that is not allowed.
func (g *Gateway) CheckOrigin(header http.Header) (string, *wire.Error) {
	values := header["Origin"]
	if len(values) == 0 {
		return "", nil
	}
	if origin, _ := parseOrigin(values[0]); len(values) > 1 || !g.state.Load().guard.origins[origin] {
		return "", g.refuse("origin", wire.Refusef(http.StatusForbidden,
			"requests from the browser origin %.300q are not allowed; add it to spec.allowedOrigins", values[0]))
	}
	return values[0], nil
}

// Admit authenticates an HTTP request and reads its claims.
func (g *Gateway) Admit(header http.Header) (Claims, *wire.Error) {
	state := g.state.Load()
	claims := Claims{token: state.guard.presented(header)}
	if !state.guard.admits(&claims) {
		return claims, g.refuse("token", state.guard.unauthorized())
	}
	for _, value := range header[wire.HeaderLinkBase] {
		origin, ok := parseOrigin(value)
		if value != "" && (!ok || claims.origin != "" && claims.origin != origin) {
			return claims, g.refuse("linkBase", wire.Refusef(http.StatusBadRequest,
				"%s must be one http or https URL with no user name, such as https://mcp.example.com", wire.HeaderLinkBase))
		}
		claims.origin = cmp.Or(origin, claims.origin)
	}
	return claims, g.claimTenants(state, &claims, header[wire.HeaderTenant], header[wire.HeaderTenants])
}

// AdmitProcess reads the claims of a stdio connection, which needs no token.
func (g *Gateway) AdmitProcess(getenv func(string) string) (Claims, *wire.Error) {
	claims := Claims{trusted: true}
	return claims, g.claimTenants(g.state.Load(), &claims, []string{getenv(wire.EnvTenant)}, []string{getenv(wire.EnvTenants)})
}

func (g *Gateway) claimTenants(state *state, claims *Claims, primaries, lists []string) (refusal *wire.Error) {
	if !state.Tenants.HasTenants() {
		return nil // rule S12
	}
	if claims.tenants, refusal = tenant.ParseClaim(primaries, lists); refusal != nil {
		return g.refuse("tenant", refusal)
	}
	for _, list := range lists {
		claims.listed = claims.listed || strings.Trim(list, ", \t") != ""
	}
	return nil
}

// parseOrigin returns the scheme, host and port of an http or https URL without user info.
func parseOrigin(text string) (string, bool) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return "", false
	}
	if _, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16); err != nil || strings.ContainsAny(u.Host, `"<>',;%`) {
		return "", false
	}
	origin := u.Scheme + "://" + strings.ToLower(strings.TrimSuffix(u.Host, ":"))
	return origin, len(origin) <= maxOrigin
}

// first is Header.Get for a key that is canonical already.
func first(header http.Header, key string) string {
	if values := header[key]; len(values) > 0 {
		return values[0]
	}
	return ""
}
