package tool

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/backend"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
)

// httpTool is one request to a backend.
type httpTool struct {
	backend  string
	endpoint *backend.Endpoint
	method   string
	path     *expr.Text
	query    parameters
	headers  backend.Headers
	// body and save are nil if the request has no body, and the reply is not a file.
	body encoder
	save *saveAs
}

func (b *builder) compileHTTP(c expr.Compiler, spec *snapshot.HTTPCall) kind {
	h := &httpTool{
		backend: spec.Backend, endpoint: b.backends[spec.Backend], method: spec.Method,
		path:    c.Text("path", spec.Path),
		query:   compileParameters(c.At("query"), spec.Query),
		headers: backend.CompileHeaders(c.At("headers"), spec.Headers),
		body:    compileBody(c, spec),
	}
	if h.endpoint == nil {
		c.Problemf("backend", "there is no backend %q; add it to spec.httpBackends, or name one of %q", spec.Backend, slices.Sorted(maps.Keys(b.backends)))
	}
	if strings.HasPrefix(spec.Path, "http://") || strings.HasPrefix(spec.Path, "https://") {
		c.Problemf("path", "a path follows the backend's baseUrl; put the scheme and host there")
	}
	if h.body != nil && h.reads() {
		c.Problemf("method", "a %s request has no body; set method: POST, or move the values to query", spec.Method)
	}
	if spec.SaveAs == nil {
		return kind{action: h.run, response: []string{"status", "headers", "body"}}
	}
	h.save = compileSaveAs(c.At("saveAs"), spec.SaveAs)
	return kind{action: h.run, response: append(h.save.response(), "file"), note: downloadNote}
}

func (h *httpTool) reads() bool { return h.method == http.MethodGet || h.method == http.MethodHead }

func (h *httpTool) run(ctx context.Context, c *call) (*expr.Value, error) {
	client, err := h.endpoint.For(c.scope.Tenant)
	if err != nil {
		return nil, fmt.Errorf("the backend %q is not set up: %w", h.backend, err)
	}
	if c.tool.repeatable {
		ctx = backend.Repeatable(ctx)
	}
	request, err := h.request(ctx, c, client)
	if err != nil {
		return nil, client.MaskError(err)
	}
	value, err := h.exchange(ctx, c, client, request)
	if err != nil {
		return nil, client.MaskError(err)
	}
	return value, nil
}

func (h *httpTool) exchange(ctx context.Context, c *call, client *backend.Client, request *http.Request) (*expr.Value, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, h.broken(ctx, c, "gave no answer", err)
	}
	defer response.Body.Close()
	if !succeeded(response) {
		return nil, fmt.Errorf("the backend %q %s", h.backend, refusal(client, response))
	}
	var body *expr.Value
	if h.save == nil || h.save.readsBody() {
		if body, err = readBody(response, c.reply); err != nil {
			return nil, h.broken(ctx, c, "answered "+response.Status+", but its reply cannot be used", err)
		}
	}
	if h.save != nil {
		return h.save.run(ctx, c, client, response, body)
	}
	if c.tool.result != nil {
		c.scope.Response = expr.Object(responseFields(response, body)...)
	}
	return body, nil
}

// broken warns the model where a second call could do the work twice.
func (h *httpTool) broken(ctx context.Context, c *call, what string, err error) error {
	err = fmt.Errorf("the backend %q %s: %w", h.backend, what, explainEnd(ctx, err))
	if h.reads() || c.tool.repeatable || backend.Unsent(err) {
		return err
	}
	return fmt.Errorf("%w; the request may have been carried out, so check before you repeat it", err)
}

func (h *httpTool) request(ctx context.Context, c *call, client *backend.Client) (*http.Request, error) {
	address, err := h.address(&c.scope, client.URL)
	if err != nil {
		return nil, err
	}
	request := (&http.Request{Method: h.method, URL: address, Header: make(http.Header, 4)}).WithContext(ctx)
	if err := h.headers.Render(&c.scope, request.Header); err != nil {
		return nil, err
	}
	if request.Header["Accept"] == nil && client.Header("Accept") == "" {
		request.Header["Accept"] = acceptJSON
		if h.save != nil && !h.save.readsBody() {
			request.Header["Accept"] = acceptAny
		}
	}
	if h.body == nil {
		return request, nil
	}
	return request, attachBody(request, c, client, h.body)
}

var acceptJSON, acceptAny = []string{"application/json, */*;q=0.8"}, []string{"*/*"}

func (h *httpTool) address(scope *expr.Scope, base *url.URL) (*url.URL, error) {
	rendered, err := h.path.Path(scope)
	if err != nil {
		return nil, err
	}
	query, err := h.query.encode(scope)
	if err != nil {
		return nil, err
	}
	address := *base
	path, ownQuery, _ := strings.Cut(rendered, "?")
	if path != "" {
		address.RawPath = strings.TrimSuffix(base.EscapedPath(), "/") + "/" + strings.TrimPrefix(path, "/")
		if address.Path, err = url.PathUnescape(address.RawPath); err != nil {
			return nil, err
		}
	}
	address.RawQuery = joinQuery(joinQuery(base.RawQuery, ownQuery), query)
	return &address, nil
}

func joinQuery(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "&" + b
}

// parameters are those of a query, a form or a multipart body, by name.
type parameters []parameter

type parameter struct {
	name  string
	value *expr.Text
}

func compileParameters(c expr.Compiler, sources map[string]snapshot.Template) parameters {
	var compiled parameters
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		compiled = append(compiled, parameter{name, c.Key(name).Text("", sources[name])})
	}
	return compiled
}

// each visits the values that are not left out. A list repeats its parameter.
func (p parameters) each(scope *expr.Scope, visit func(name string, value *expr.Value) error) error {
	for _, parameter := range p {
		value, err := parameter.value.Value(scope)
		var items []*expr.Value
		if value != nil && err == nil {
			items, err = value.Items()
		}
		for i := 0; err == nil && i < len(items); i++ {
			if items[i].Kind() != expr.KindNull {
				err = visit(parameter.name, items[i])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p parameters) encode(scope *expr.Scope) (string, error) {
	var pairs []string
	err := p.each(scope, func(name string, value *expr.Value) error {
		text, err := value.Text()
		// OData's options are known by a literal $.
		pairs = append(pairs, strings.ReplaceAll(expr.Escape(name), "%24", "$")+"="+expr.Escape(text))
		return err
	})
	return strings.Join(pairs, "&"), err
}
