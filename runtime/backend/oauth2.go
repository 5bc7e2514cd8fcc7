package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
)

// grant is a compiled snapshot.OAuth2.
type grant struct {
	tokenURL *expr.Text
	// texts are the client's id, its secret, and then the scopes.
	texts []*expr.Text
}

func compileGrant(c expr.Compiler, spec *snapshot.OAuth2) *grant {
	g := &grant{
		tokenURL: compileURL(c, "tokenUrl", spec.TokenURL),
		texts:    []*expr.Text{c.Text("clientId", spec.ClientID), c.Text("clientSecret", spec.ClientSecret)},
	}
	for i, scope := range spec.Scopes {
		g.texts = append(g.texts, c.At("scopes").Index(i).Text("", scope))
	}
	return g
}

func (g *grant) resolve(scope *expr.Scope, c *Client) (*tokens, error) {
	tokenURL, err := renderURL(g.tokenURL, scope)
	if err != nil {
		return nil, fmt.Errorf("oauth2: %w", err)
	}
	texts, err := renderCredentials(scope, g.texts...)
	if err != nil {
		return nil, err
	}
	id, secret := texts[0], texts[1]
	c.derived = append(c.derived, secret, basicCredential(url.QueryEscape(id), url.QueryEscape(secret)))
	return &tokens{
		config: clientcredentials.Config{TokenURL: tokenURL.String(), ClientID: id, ClientSecret: secret, Scopes: texts[2:]},
		client: &http.Client{Transport: c.transport, CheckRedirect: stayOnOrigin},
		turn:   make(chan struct{}, 1),
	}, nil
}

// stayOnOrigin keeps the client's secret, which may be in the body, from following a redirect elsewhere.
func stayOnOrigin(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects || !sameOrigin(via[0].URL, next.URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// tokens holds one tenant's access token.
type tokens struct {
	config clientcredentials.Config
	client *http.Client
	// turn lets one call fetch a token while the others wait, each for as long as its own context allows.
	turn chan struct{}

	mu      sync.Mutex
	current *oauth2.Token
	recent  []string
}

func (t *tokens) get(ctx context.Context) (token *oauth2.Token, cached bool, err error) {
	if token = t.valid(); token != nil {
		return token, true, nil
	}
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	}
	if token = t.valid(); token != nil {
		return token, true, nil
	}
	if token, err = t.config.Token(context.WithValue(ctx, oauth2.HTTPClient, t.client)); err != nil {
		return nil, false, tokenError(err)
	}
	// Calls that were sent with earlier tokens may still be answered, and echo them.
	const remembered = 4
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current, t.recent = token, append(t.recent[max(0, len(t.recent)+1-remembered):], token.AccessToken)
	return token, false, nil
}

func (t *tokens) valid() *oauth2.Token {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current.Valid() {
		return t.current
	}
	return nil
}

// refuse forgets a token that the service no longer takes.
func (t *tokens) refuse(token *oauth2.Token) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current == token {
		t.current = nil
	}
}

func (t *tokens) issued() []string {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.recent)
}

// tokenError leaves out the reply's body and the address, either of which may hold a secret.
func tokenError(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the OAuth2 server gave no access token (%s); the administrator must check oauth2's tokenUrl, clientId, clientSecret and scopes",
			strings.TrimSpace(refusal.Response.Status+" "+refusal.ErrorCode+" "+refusal.ErrorDescription))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("no OAuth2 access token could be fetched: %w", err)
}
