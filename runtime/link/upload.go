package link

import (
	"bufio"
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/tenant"
)

const (
	// maxFormOverhead bounds what a form holds besides its file.
	maxFormOverhead = 1 << 20
	readSize        = 256 << 10
	hookTimeout     = 30 * time.Second
)

// receipt answers an upload.
type receipt struct {
	FileID   string `json:"fileId"`
	FileName string `json:"fileName"`
	MIMEType string `json:"mimeType"`
	Size     int64  `json:"size"`
}

// Receive stores a request's raw body as a file of t, for a caller that has checked the right itself.
// If it reports false it has answered the request. Otherwise the caller does.
func (s *Service) Receive(w http.ResponseWriter, r *http.Request, t *tenant.Tenant, draft filestore.Draft) (file filestore.File, stored bool) {
	stored = s.transfer(w, r, t, Uploading, func(x *transfer) (err error) {
		file, err = s.receiveRaw(x, draft)
		return err
	})
	return file, stored
}

// upload takes a form (rule F3) or, so that `curl -T` works too, a raw PUT.
func (s *Service) upload(x *transfer, granted *grant) error {
	draft, receive := granted.file, s.receiveForm
	draft.RefuseEmpty = true
	// The file's record is all that marks the link as used, so it must outlast the link.
	draft.Lifetime = max(draft.Lifetime, time.Until(granted.expires))
	if x.request.Method == http.MethodPut && !strings.HasPrefix(strings.ToLower(x.request.Header.Get("Content-Type")), formType) {
		receive = s.receiveRaw
	}
	file, err := receive(x, draft)
	if err != nil {
		return err
	}
	x.moved.Store(file.Size)
	s.announce(x.ctx, x.tenant, granted.tag, file)
	writeJSON(x, http.StatusOK, receipt{file.ID, file.Name, file.MIMEType, file.Size})
	return nil
}

// announce runs the hook to its end even if the client leaves, since the file is committed.
func (s *Service) announce(ctx context.Context, t *tenant.Tenant, tag string, file filestore.File) {
	if tag != "" && s.OnUpload != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), hookTimeout)
		defer cancel()
		s.OnUpload(ctx, t, tag, file)
	}
}

func (s *Service) receiveRaw(x *transfer, draft filestore.Draft) (filestore.File, error) {
	draft.Size = x.request.ContentLength
	if draft.MIMEType == "" {
		draft.MIMEType = x.request.Header.Get("Content-Type")
	}
	return s.Store.Write(x.ctx, x.tenant, draft, x)
}

const formType = "multipart/form-data"

func badForm(problem string) *refusal {
	return &refusal{http.StatusBadRequest, "form", problem + `, and nothing was saved; POST ` + formType + ` with one file in the field "file" to the same link`}
}

func (s *Service) receiveForm(x *transfer, draft filestore.Draft) (filestore.File, error) {
	kind, parameters, err := mime.ParseMediaType(x.request.Header.Get("Content-Type"))
	if err != nil || kind != formType || parameters["boundary"] == "" {
		return filestore.File{}, badForm("the request is not a form with a boundary")
	}
	if err := s.Store.Admit(x.ctx, x.tenant, draft.ID, x.request.ContentLength-maxFormOverhead); err != nil {
		return filestore.File{}, err
	}
	body := &io.LimitedReader{R: bufio.NewReaderSize(x, readSize), N: maxFormOverhead}
	form := &formFile{body: body, parts: multipart.NewReader(body, parameters["boundary"])}
	if form.part, err = form.nextFile(); err != nil {
		return filestore.File{}, err
	}
	if form.part == nil {
		return filestore.File{}, badForm(`the form has no field "file"`)
	}
	body.N = 1<<63 - 1
	draft.MIMEType = form.part.Header.Get("Content-Type")
	return s.Store.Write(x.ctx, x.tenant, draft, form)
}

// formFile reads a form's file, and ends only when the whole form has arrived.
type formFile struct {
	body  *io.LimitedReader
	parts *multipart.Reader
	part  *multipart.Part
}

// nextFile returns nil at the end of the form.
func (f *formFile) nextFile() (*multipart.Part, error) {
	for {
		part, err := f.parts.NextPart()
		switch {
		case f.body.N == 0:
			return nil, badForm("the form holds more than 1 MiB besides its file")
		case err == io.EOF:
			return nil, nil
		case err != nil:
			return nil, badForm("the form is damaged or was cut short")
		case part.FormName() == fieldName:
			return part, nil
		}
	}
}

func (f *formFile) Read(buffer []byte) (int, error) {
	if f.part == nil {
		return 0, io.EOF
	}
	n, err := f.part.Read(buffer)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	f.body.N = maxFormOverhead
	if f.part, err = f.nextFile(); f.part != nil {
		err = badForm("the form holds more than one file")
	}
	return n, err
}
