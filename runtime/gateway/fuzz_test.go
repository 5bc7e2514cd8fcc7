package gateway

import (
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http/httpguts"

	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

const (
	fuzzToken = "the-token"
	// longestHome is an IPv6 address and a port.
	longestHome = "[fd00:1111:2222:3333:4444:5555:6666:7777]:65535"
)

func fuzzGateway(f *testing.F) *Gateway {
	ring, err := seal.NewRing(seal.Keys{seal.NewKey(time.Now())})
	if err != nil {
		f.Fatal(err)
	}
	s := &snapshot.Snapshot{Server: snapshot.Server{
		DefaultTenant: "main", AllowedOrigins: []string{"https://chat.test"},
		Auth: snapshot.Auth{TokenDigests: []string{snapshot.TokenDigest(fuzzToken)}},
	}}
	g := New(ring, observe.NewRecorder(io.Discard), slog.New(slog.DiscardHandler), longestHome)
	g.Update(Config{Server: &s.Server, Program: &s.Program, Tenants: new(tenant.Registry).Update(s)})
	return g
}

func claimHeader(primary, list, base string) http.Header {
	return http.Header{
		"Authorization":   {"Bearer " + fuzzToken},
		wire.HeaderTenant: {primary}, wire.HeaderTenants: {list}, wire.HeaderLinkBase: {base},
	}
}

func FuzzSessionIDResumesWhatWasSealed(f *testing.F) {
	var crowd strings.Builder
	for _, letter := range "abcdefghijklmnopqrstuvwxyz" {
		crowd.WriteString("," + strings.Repeat(string(letter), 40))
	}
	f.Add("", "", "", `{}`)
	f.Add("main", " demo,,main,demo", "HTTPS://Eva.test:8443/path", `{"protocolVersion":"2025-06-18","capabilities":{ "roots": {} }}`)
	f.Add("main", "main"+crowd.String(), "https://eva.test", `{"capabilities":{"sampling":{"tools":{}},"x":"`+strings.Repeat("x", 300)+`"}}`)
	g := fuzzGateway(f)
	f.Fuzz(func(t *testing.T, primary, list, base, params string) {
		claims, refusal := g.Admit(claimHeader(primary, list, base))
		fields, err := wire.ParseObject([]byte(params))
		// Only a session whose primary is a listed tenant gets an id.
		bound := primary == "" || len(primary) <= 253 && slices.Contains(claims.tenants.Allowed, claims.tenants.Primary)
		if refusal != nil || err != nil || !bound || !httpguts.ValidHeaderFieldValue(primary+list+base) {
			return
		}
		opened := g.Alone(claims)
		opened.primaryUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
		opened.negotiate(fields)
		id := g.ID(&opened)
		// The id must hold the primary and the origin, so it grows when both are near their own limits.
		if len(id) >= 1024 && 2*len(primary)+len(claims.origin) <= 320 {
			t.Errorf("the id has %d bytes", len(id))
		}
		checkResumes(t, g, id, &opened)
	})
}

func checkResumes(t *testing.T, g *Gateway, id string, opened *Session) {
	t.Helper()
	same := func(s Session) bool {
		return s.Chat == opened.Chat && s.Home == longestHome && s.revision == opened.revision && s.origin == opened.origin &&
			s.primaryUID == opened.primaryUID && string(s.capabilities) == string(opened.capabilities) &&
			s.tenants.Primary == opened.tenants.Primary && slices.Equal(s.tenants.Allowed, opened.tenants.Allowed)
	}
	if s, refusal := g.Resume(Streamable, id, Claims{tenants: opened.tenants, listed: true}); refusal != nil || !same(s) {
		t.Errorf("with the headers repeated, %+v came back as %+v, %v", opened, s, refusal)
	}
	if s, refusal := g.Resume(Streamable, id, Claims{}); refusal == nil && !same(s) || refusal != nil && !strings.Contains(refusal.Message, "too long") {
		t.Errorf("with the headers omitted, %+v came back as %+v, %v", opened, s, refusal)
	}
	wider := tenant.Claim{Primary: opened.tenants.Primary, Allowed: append(slices.Clone(opened.tenants.Allowed), "other")}
	if wider.Primary == "" {
		wider.Primary = "other"
	}
	if _, refusal := g.Resume(Streamable, id, Claims{tenants: wider, listed: true}); refusal == nil {
		t.Error("a later request added a tenant")
	}
	if _, refusal := g.Resume(EventPair, id, opened.Claims); refusal == nil {
		t.Error("the id opened a session of another kind")
	}
}

func FuzzAdmitGivesCleanClaimsOrARefusal(f *testing.F) {
	f.Add("bearer  "+fuzzToken, " main", "demo, main,,demo", "https://Eva.test:/a?b#c")
	f.Add("Basic "+fuzzToken, "", "", "")
	f.Add("Bearer "+fuzzToken, "a,b", "", "http://[::1]:80")
	f.Add("Bearer "+fuzzToken, "", "main", "https://user@eva.test")
	g := fuzzGateway(f)
	f.Fuzz(func(t *testing.T, authorization, primary, list, base string) {
		header := claimHeader(primary, list, base)
		header.Set("Authorization", authorization)
		claims, refusal := g.Admit(header)
		if refusal != nil {
			if refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnauthorized {
				t.Errorf("refused with the status %d", refusal.Status)
			}
			return
		}
		if words := strings.Fields(authorization); len(words) != 2 || !strings.EqualFold(words[0], "Bearer") || words[1] != fuzzToken {
			t.Errorf("%q was taken for the token", authorization)
		}
		allowed := claims.tenants.Allowed
		if !slices.IsSorted(allowed) || len(slices.Compact(slices.Clone(allowed))) != len(allowed) || slices.Contains(allowed, "") ||
			(claims.tenants.Primary == "") != (len(allowed) == 0) {
			t.Errorf("the claim is %q", claims.tenants)
		}
		if base != "" {
			checkBareOrigin(t, claims.origin)
		}
	})
}

func checkBareOrigin(t *testing.T, origin string) {
	t.Helper()
	link, err := url.Parse(origin + "/file")
	if err != nil || link.Hostname() == "" || link.User != nil || link.RequestURI() != "/file" || strings.ContainsAny(origin, " \r\n\"<>") {
		t.Errorf("links would start with %q", origin)
	}
}

func FuzzCheckOriginAdmitsOnlyTheAllowedHost(f *testing.F) {
	for _, seed := range []string{"https://chat.test", "HTTPS://CHAT.test", "null", "", "https://chat.test.other.test", "https://chat.test@other.test"} {
		f.Add(seed)
	}
	g := fuzzGateway(f)
	f.Fuzz(func(t *testing.T, origin string) {
		if _, refusal := g.CheckOrigin(http.Header{"Origin": {origin}}); refusal != nil {
			return
		}
		if u, err := url.Parse(origin); err != nil || u.Scheme != "https" || !strings.EqualFold(u.Hostname(), "chat.test") || u.Port() != "" {
			t.Errorf("%q was admitted", origin)
		}
	})
}
