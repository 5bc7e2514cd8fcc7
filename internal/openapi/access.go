package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// placeholder stands for a value that the document cannot know.
const placeholder = "change-me"

// value is something that each tenant supplies.
type value struct {
	name, example string
	secret        bool
}

func (v value) template() string { return "${tenant.values." + v.name + "}" }

// access is how an operation reaches the API: where, and with which credentials.
type access struct {
	// server is the operation's own address, or empty for the document's.
	server string
	// schemes are the names of the security schemes in use.
	schemes []string
	// credentials are the fields of a backend. A key that goes in the query goes in each tool instead.
	credentials, query *node
	scopes             []string
	values             []value
	remarks            []string
}

func (a *access) sends(header string) bool {
	if strings.EqualFold(header, "Authorization") && cmp.Or(a.credentials.get("basicAuth"), a.credentials.get("oauth2")) != nil {
		return true
	}
	for name := range a.credentials.get("headers").all() {
		if strings.EqualFold(name, header) {
			return true
		}
	}
	return false
}

func (a *access) sendsCookie(name string) bool {
	return strings.Contains("; "+a.credentials.text("headers", "Cookie"), "; "+name+"=")
}

func (a *access) secret(name string) string {
	v := value{name, placeholder, true}
	a.values = append(a.values, v)
	return v.template()
}

// address returns the first server of a document, a path or an operation, which may be relative.
func (d *Document) address(owner *node) string {
	if d.swagger {
		schemes := owner.texts("schemes")
		switch host, base := owner.text("host"), owner.text("basePath"); {
		case host == "":
			return base
		case len(schemes) > 0 && !slices.Contains(schemes, "https"):
			return "http://" + host + base
		default:
			return "https://" + host + base
		}
	}
	if len(owner.list("servers")) == 0 {
		return ""
	}
	server := owner.list("servers")[0]
	return pathParameter.ReplaceAllStringFunc(server.text("url"), func(braced string) string {
		return cmp.Or(server.text("variables", braced[1:len(braced)-1], "default"), placeholder)
	})
}

// absolute resolves an address against another. One that no tool could call becomes unknownOrigin.
func absolute(base, address string) string {
	from, baseErr := url.Parse(base)
	to, err := url.Parse(address)
	switch {
	case err != nil || to.IsAbs() && (to.Host == "" || to.Scheme != "http" && to.Scheme != "https"):
		return unknownOrigin
	case baseErr != nil || to.IsAbs():
		return address
	}
	return from.ResolveReference(to).String()
}

func (d *Document) schemes() *node {
	return cmp.Or(d.root.get("components", "securitySchemes"), d.root.get("securityDefinitions"))
}

// accessFor picks one of the operation's ways to authenticate, and prefers one that is in use already.
func (d *Document) accessFor(o *Operation, baseURL string, inUse func(schemes []string) bool) (access, error) {
	server := cmp.Or(d.address(o.spec), d.address(o.pathItem))
	if d.swagger || server == d.address(d.root) {
		server = ""
	}
	var options []access
	var firstErr error
	for _, requirement := range d.requirements(o) {
		option, err := d.satisfy(requirement, baseURL)
		if option.server, firstErr = server, cmp.Or(firstErr, err); err == nil {
			options = append(options, option)
		}
	}
	if len(options) == 0 {
		return access{server: server}, firstErr
	}
	cost := func(a access) int {
		return slices.Index([]bool{len(a.schemes) > 0 && inUse(a.schemes), len(a.schemes) > 0 && a.remarks == nil, len(a.schemes) > 0, true}, true)
	}
	return slices.MinFunc(options, func(a, b access) int { return cost(a) - cost(b) }), nil
}

// requirements takes a document that defines schemes and says nothing more to accept any of them.
func (d *Document) requirements(o *Operation) []*node {
	if stated := cmp.Or(o.spec.get("security"), d.root.get("security")); stated != nil || d.statesSecurity {
		return stated.list()
	}
	var implied []*node
	for name := range d.schemes().all() {
		implied = append(implied, object().set(name, list()))
	}
	return append(implied, object())
}

func (d *Document) satisfy(requirement *node, baseURL string) (access, error) {
	a := access{credentials: object(), query: object()}
	for name := range requirement.all() {
		scheme, err := d.follow(d.schemes().get(name))
		if err == nil {
			err = a.add(scheme, requirement.texts(name), baseURL)
		}
		if err != nil {
			return access{}, fmt.Errorf("it needs the security scheme %.100q, but %w", name, err)
		}
		a.schemes = append(a.schemes, name)
	}
	return a, nil
}

func (a *access) add(scheme *node, scopes []string, baseURL string) error {
	kind := strings.ToLower(scheme.text("type"))
	if kind == "http" {
		kind = strings.ToLower(scheme.text("scheme"))
	}
	tokenURL := scheme.text("flows", "clientCredentials", "tokenUrl")
	if scheme.text("flow") == "application" {
		tokenURL = scheme.text("tokenUrl")
	}
	switch {
	case scheme == nil:
		a.remarks = append(a.remarks, "some operations name a security scheme that the document does not define; add their credentials to the backend's headers")
	case kind == "apikey":
		a.addKey(scheme.text("in"), scheme.text("name"))
	case a.sends("Authorization"):
		return errors.New("another scheme that it needs uses the Authorization header too")
	case kind == "basic":
		a.credentials.child("basicAuth").setText("username", a.secret("apiUsername")).setText("password", a.secret("apiPassword"))
	case kind == "oauth2" && tokenURL != "":
		address := value{name: "tokenUrl", example: absolute(baseURL+"/", tokenURL)}
		a.values, a.scopes = append(a.values, address), scopes
		a.credentials.child("oauth2").setText("tokenUrl", address.template()).
			setText("clientId", a.secret("apiClientId")).setText("clientSecret", a.secret("apiClientSecret"))
	case kind == "oauth2", kind == "openidconnect":
		a.remarks = append(a.remarks, "the API signs people in with OAuth, which a server cannot do; give each tenant a long-lived token in apiToken")
		fallthrough
	case kind == "bearer":
		a.credentials.child("headers").setText("Authorization", "Bearer "+a.secret("apiToken"))
	default:
		return fmt.Errorf("backends cannot use the type %.40q", kind)
	}
	return nil
}

func (a *access) addKey(place, name string) {
	template := a.secret(valueName(name))
	switch place {
	case "query":
		a.query.setText(name, template)
	case "cookie":
		headers := a.credentials.child("headers")
		headers.setText("Cookie", strings.TrimPrefix(headers.text("Cookie")+"; "+literal(name)+"="+template, "; "))
	default:
		a.credentials.child("headers").setText(name, template)
	}
}
