package tool

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"evamcp.dev/operator/runtime/backend"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/snapshot"
)

// saveAs stores a reply, or the file that it holds or points to.
type saveAs struct {
	name *expr.Text
	// At most one of base64 and url is set.
	base64, url *expr.Text
}

func compileSaveAs(c expr.Compiler, spec *snapshot.SaveAs) *saveAs {
	s := new(saveAs)
	c.Env.Response = []string{"status", "headers", "body"}
	if spec.Base64 != "" {
		s.base64 = c.Text("base64", spec.Base64)
	}
	if spec.URL != "" {
		s.url = c.Text("url", spec.URL)
	}
	c.Env.Response = s.response()
	s.name = c.Text("name", spec.Name)
	return s
}

// readsBody reports whether the reply is about the file, and not the file itself.
func (s *saveAs) readsBody() bool { return s.base64 != nil || s.url != nil }

func (s *saveAs) response() []string {
	if s.readsBody() {
		return []string{"status", "headers", "body"}
	}
	return []string{"status", "headers"}
}

// run is given the reply's body if readsBody is true.
func (s *saveAs) run(ctx context.Context, c *call, client *backend.Client, response *http.Response, body *expr.Value) (*expr.Value, error) {
	fields := responseFields(response, body)
	c.scope.Response = expr.Object(fields...)
	name, err := s.fileName(&c.scope)
	if err != nil {
		return nil, err
	}
	var file *expr.Value
	switch {
	case s.base64 != nil:
		file, err = s.saveEncoded(ctx, c, name)
	case s.url != nil:
		file, err = s.saveLinked(ctx, c, client, response, name)
	default:
		file, err = c.saveReply(ctx, response, name)
	}
	if err != nil {
		return nil, fmt.Errorf("the backend answered %s, but the file was not saved: %w", response.Status, explainEnd(ctx, err))
	}
	c.scope.Response = expr.Object(append(fields, expr.Field{Name: "file", Value: file})...)
	return file, nil
}

var separators = strings.NewReplacer("/", "_", `\`, "_")

// fileName keeps a value such as 2026/01 from cutting off the start of the name.
func (s *saveAs) fileName(scope *expr.Scope) (string, error) {
	name, _, err := s.name.Optional(scope)
	if s.name.Whole() {
		return name, err
	}
	return separators.Replace(name), err
}

func (s *saveAs) saveEncoded(ctx context.Context, c *call, name string) (*expr.Value, error) {
	text, err := s.base64.Render(&c.scope)
	if err != nil {
		return nil, err
	}
	draft := filestore.Draft{Name: name}
	if header, data, found := strings.Cut(text, ";base64,"); found && strings.HasPrefix(header, "data:") {
		draft.MIMEType, text = strings.TrimPrefix(header, "data:"), data
	}
	contents, err := base64.RawStdEncoding.DecodeString(standardBase64.Replace(strings.TrimRight(text, "= \r\n")))
	if err != nil {
		return nil, fmt.Errorf("saveAs.base64 is not base64: %w", err)
	}
	draft.Size = int64(len(contents))
	return c.save(ctx, draft, bytes.NewReader(contents))
}

var standardBase64 = strings.NewReplacer("-", "+", "_", "/")

func (s *saveAs) saveLinked(ctx context.Context, c *call, client *backend.Client, reply *http.Response, name string) (*expr.Value, error) {
	text, err := s.url.URL(&c.scope)
	if err != nil {
		return nil, err
	}
	address, err := reply.Request.URL.Parse(text)
	if err != nil || text == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("saveAs.url is not an http or https address")
	}
	address.RawQuery = expr.EscapeLiteral(address.RawQuery)
	request := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{"Accept": acceptAny}}
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if !succeeded(response) {
		return nil, errors.New("its address " + refusal(client, response))
	}
	return c.saveReply(ctx, response, name)
}

func (c *call) saveReply(ctx context.Context, response *http.Response, name string) (*expr.Value, error) {
	if response.StatusCode == http.StatusAccepted || response.StatusCode == http.StatusNoContent {
		return nil, errors.New("the reply holds no file; it may not be ready yet")
	}
	if name == "" {
		name = c.scope.Tenant.Mask(suggestedName(response))
	}
	draft := filestore.Draft{Name: name, MIMEType: response.Header.Get("Content-Type"), Size: max(response.ContentLength, 0)}
	return c.save(ctx, draft, response.Body)
}

// suggestedName returns the name in Content-Disposition, or else the one that the address ends in, or "".
func suggestedName(response *http.Response) string {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	name := parameters["filename"]
	// Browsers decode a percent-encoded name, so servers send Cyrillic that way.
	if decoded, err := url.PathUnescape(name); err == nil && utf8.ValidString(decoded) {
		name = decoded
	}
	if name != "" && utf8.ValidString(name) {
		return name
	}
	if last := path.Base(response.Request.URL.Path); len(path.Ext(last)) > 1 {
		return last
	}
	return ""
}

// save names a file that has no name after the tool.
func (c *call) save(ctx context.Context, draft filestore.Draft, contents io.Reader) (*expr.Value, error) {
	if draft.Name == "" {
		draft.Name = c.tool.spec.Name + extension(mediaType(draft.MIMEType))
	}
	download, err := c.tool.services.Links.Save(ctx, c.scope.Tenant, c.request.LinkBase, draft, contents)
	if err != nil {
		return nil, err
	}
	return marshal(download)
}

// extension returns the extension of a media type, if that leaves no doubt.
func extension(mediaType string) string {
	extensions, _ := mime.ExtensionsByType(mediaType)
	for _, candidate := range extensions {
		if len(extensions) == 1 || candidate[1:] == path.Base(mediaType) {
			return candidate
		}
	}
	return ""
}
