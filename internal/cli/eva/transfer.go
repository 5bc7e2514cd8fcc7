package eva

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"path"
	"strings"
)

// Send streams size bytes to an upload form.
func (t Target) Send(ctx context.Context, form Upload, content io.Reader, size int64) error {
	if faults := form.Faults(); len(faults) > 0 {
		return fmt.Errorf("EVA could not use the upload form: %s", strings.Join(faults, ", "))
	}
	contentType := cmp.Or(mime.TypeByExtension(path.Ext(form.FileName)), "application/octet-stream")
	if form.Encoding == "multipart" {
		// The frame is built apart from the content, so that the length is known: some servers refuse chunks.
		var frame bytes.Buffer
		writer := multipart.NewWriter(&frame)
		_, _ = writer.CreatePart(textproto.MIMEHeader{ // a buffer takes every write
			"Content-Disposition": {multipart.FileContentDisposition(form.FieldName, form.FileName)},
			"Content-Type":        {contentType},
		})
		head := frame.Len()
		_ = writer.Close()
		content = io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), content, bytes.NewReader(frame.Bytes()[head:]))
		size, contentType = size+int64(frame.Len()), writer.FormDataContentType()
	}
	if size == 0 {
		content = http.NoBody
	}
	request, err := http.NewRequestWithContext(ctx, form.Method, form.URL, content)
	if err != nil {
		return cause(ctx, err)
	}
	request.ContentLength = size
	request.Header.Set("Content-Type", contentType)
	reply, err := t.do(request)
	if err != nil {
		return err
	}
	return reply.Close()
}

// Incoming is a download under way.
type Incoming struct {
	io.ReadCloser
	// Name is the server's choice, and may be anything.
	Name string
	// Size is -1 if it is not known.
	Size int64
}

// Fetch starts a download.
func (t Target) Fetch(ctx context.Context, file Download) (*Incoming, error) {
	address, err := ParseLink(file.URL)
	if err != nil {
		return nil, fmt.Errorf("downloadUrl %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.URL, nil)
	if err != nil {
		return nil, cause(ctx, err)
	}
	request.Header.Set("Accept-Encoding", "identity") // a .gz file must arrive as it is
	incoming, err := t.do(request)
	if err != nil {
		return nil, err
	}
	incoming.Name = cmp.Or(file.FileName, incoming.Name, path.Base(address.Path))
	return incoming, nil
}

func (t Target) do(request *http.Request) (*Incoming, error) {
	response, err := t.HTTP.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin(request.URL), cause(request.Context(), err))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, fmt.Errorf("%s: %w", origin(request.URL), statusError(response))
	}
	_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	return &Incoming{response.Body, disposition["filename"], response.ContentLength}, nil
}
