package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"evamcp.dev/operator/runtime/backend"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/snapshot"
)

// body is a request's body. Its size is known in advance, because some servers refuse a chunked one.
type body struct {
	contentType string
	chunks      []chunk
}

// chunk is bytes, and then the contents of a file if there is one. The bytes are never
// pooled, because the transport may still be reading them after the reply has come.
type chunk struct {
	data []byte
	file *filestore.File
}

// encoder makes the body of one request, for which the spec's headers declare a Content-Type or none.
type encoder func(c *call, declaredType string) (body, error)

func compileBody(c expr.Compiler, spec *snapshot.HTTPCall) encoder {
	var encoders []encoder
	if spec.JSON != nil {
		encoders = append(encoders, jsonBody(c.JSON("json", spec.JSON)))
	}
	if len(spec.Form) > 0 {
		encoders = append(encoders, compileParameters(c.At("form"), spec.Form).formBody)
	}
	if len(spec.Multipart) > 0 {
		encoders = append(encoders, compileParameters(c.At("multipart"), spec.Multipart).multipartBody)
	}
	if spec.Body != "" {
		encoders = append(encoders, plainBody(c.Text("body", spec.Body)))
	}
	if len(encoders) > 1 {
		c.Problemf("", "set at most one of json, form, multipart and body")
	}
	if len(encoders) == 0 {
		return nil
	}
	return encoders[0]
}

func jsonBody(template *expr.JSON) encoder {
	return func(c *call, declaredType string) (body, error) {
		data, present, err := template.Append(make([]byte, 0, 128), &c.scope)
		if !present {
			return body{}, err
		}
		if !isJSON(mediaType(declaredType)) {
			declaredType = "application/json"
		}
		return textBody(data, declaredType)
	}
}

const formType = "application/x-www-form-urlencoded"

func (p parameters) formBody(c *call, declaredType string) (body, error) {
	form, err := p.encode(&c.scope)
	if err != nil {
		return body{}, err
	}
	if mediaType(declaredType) != formType {
		declaredType = formType
	}
	return textBody([]byte(form), declaredType)
}

func plainBody(template *expr.Text) encoder {
	return func(c *call, declaredType string) (body, error) {
		if template.Whole() {
			value, err := template.Value(&c.scope)
			if value == nil || value.Kind() == expr.KindNull {
				return body{}, err
			}
			if value.Kind() == expr.KindFile {
				file := c.files[value.File()]
				return body{cmp.Or(declaredType, file.MIMEType), []chunk{{file: &file}}}, nil
			}
		}
		data, err := template.Document(&c.scope, mediaType(declaredType))
		if err != nil {
			return body{}, err
		}
		return textBody(data, cmp.Or(declaredType, "text/plain; charset=utf-8"))
	}
}

// textBody encodes text in the charset that its type declares.
func textBody(text []byte, contentType string) (body, error) {
	if name := charset(contentType); name != "" {
		target, err := htmlindex.Get(name)
		if err == nil && mediaType(contentType) == formType {
			text, err = recodeEscapes(text, target.NewEncoder())
		}
		if err == nil {
			text, err = target.NewEncoder().Bytes(text)
		}
		if err != nil {
			return body{}, fmt.Errorf("the request cannot be written in the charset %q: %w", name, err)
		}
	}
	return body{contentType, []chunk{{data: text}}}, nil
}

var nonASCIIEscapes = regexp.MustCompile(`(%[89A-F][0-9A-F])+`)

// recodeEscapes puts a form's percent-encoded UTF-8 into another charset. Other escapes are the spec's own, and stay.
func recodeEscapes(form []byte, encoder *encoding.Encoder) (_ []byte, err error) {
	form = nonASCIIEscapes.ReplaceAllFunc(form, func(escapes []byte) []byte {
		text, _ := url.QueryUnescape(string(escapes))
		if err != nil || !utf8.ValidString(text) {
			return escapes
		}
		text, err = encoder.String(text)
		return []byte(expr.Escape(text))
	})
	return form, err
}

// multipartBody puts the files last, where servers that stream them expect them.
func (p parameters) multipartBody(c *call, _ string) (body, error) {
	var written bytes.Buffer
	form := multipart.NewWriter(&written)
	var files []expr.Field
	err := p.each(&c.scope, func(name string, value *expr.Value) error {
		if value.Kind() == expr.KindFile {
			files = append(files, expr.Field{Name: name, Value: value})
			return nil
		}
		text, err := value.Text()
		return errors.Join(err, form.WriteField(name, text))
	})
	made := body{contentType: form.FormDataContentType()}
	for i := 0; err == nil && i < len(files); i++ {
		file := c.files[files[i].Value.File()]
		_, err = form.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition(files[i].Name, file.Name)}, "Content-Type": {file.MIMEType},
		})
		made.chunks = append(made.chunks, chunk{slices.Clone(written.Bytes()), &file})
		written.Reset()
	}
	err = errors.Join(err, form.Close())
	made.chunks = append(made.chunks, chunk{data: written.Bytes()})
	return made, err
}

func attachBody(request *http.Request, c *call, client *backend.Client, encode encoder) error {
	made, err := encode(c, cmp.Or(request.Header.Get("Content-Type"), client.Header("Content-Type")))
	if err != nil || made.chunks == nil {
		return err
	}
	request.Header["Content-Type"] = []string{made.contentType}
	for _, chunk := range made.chunks {
		if request.ContentLength += int64(len(chunk.data)); chunk.file != nil {
			request.ContentLength += chunk.file.Size
		}
	}
	if request.ContentLength == 0 {
		return nil
	}
	ctx, services := request.Context(), c.tool.services
	request.GetBody = func() (io.ReadCloser, error) { return made.open(ctx, services) }
	request.Body, err = request.GetBody()
	return err
}

func (b body) open(ctx context.Context, services Services) (io.ReadCloser, error) {
	// The transport knows this type, and sends it in one packet with the headers.
	if len(b.chunks) == 1 && b.chunks[0].file == nil {
		return io.NopCloser(bytes.NewReader(b.chunks[0].data)), nil
	}
	var readers []io.Reader
	opened := new(stream)
	for _, chunk := range b.chunks {
		if readers = append(readers, bytes.NewReader(chunk.data)); chunk.file == nil {
			continue
		}
		contents, err := services.Links.Store.Open(ctx, *chunk.file)
		if err != nil {
			return nil, errors.Join(err, opened.Close())
		}
		readers, opened.files = append(readers, contents), append(opened.files, contents)
	}
	opened.Reader = io.MultiReader(readers...)
	return opened, nil
}

type stream struct {
	io.Reader
	files []io.Closer
}

func (s *stream) Close() (err error) {
	for _, file := range s.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

func mediaType(contentType string) string {
	kind, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

func isJSON(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}

// charset returns the charset that a Content-Type declares, or "" for UTF-8 and for none.
func charset(contentType string) string {
	if !strings.Contains(contentType, ";") {
		return ""
	}
	_, parameters, _ := mime.ParseMediaType(contentType)
	if name := strings.ToLower(parameters["charset"]); name != "utf-8" && name != "utf8" {
		return name
	}
	return ""
}
