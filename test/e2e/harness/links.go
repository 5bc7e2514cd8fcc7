package harness

import (
	"context"
	"io"
	"mime/multipart"
	"net/http"
)

// Upload is a tool's result that asks for a file (rules F3 and F4).
type Upload struct {
	FileID    string `json:"fileId"`
	JobID     string `json:"jobId"`
	URL       string `json:"uploadUrl"`
	Method    string `json:"method"`
	Encoding  string `json:"encoding"`
	FieldName string `json:"fieldName"`
	FileName  string `json:"fileName"`
}

// Send streams content to the link, in the form that it asks for.
func (u Upload) Send(ctx context.Context, content io.Reader) error {
	contentType := "application/octet-stream"
	if u.Encoding == "multipart" {
		content, contentType = u.asForm(content)
	}
	request, err := http.NewRequestWithContext(ctx, u.Method, u.URL, content)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	_, err = Send(request)
	return err
}

func (u Upload) asForm(content io.Reader) (body io.Reader, contentType string) {
	reader, writer := io.Pipe()
	form := multipart.NewWriter(writer)
	go func() {
		part, err := form.CreateFormFile(u.FieldName, u.FileName)
		if err == nil {
			_, err = io.Copy(part, content)
		}
		if err == nil {
			err = form.Close()
		}
		writer.CloseWithError(err)
	}()
	return reader, form.FormDataContentType()
}

// Download is a tool's result that offers a file (rule F2).
type Download struct {
	FileID   string `json:"fileId"`
	URL      string `json:"downloadUrl"`
	FileName string `json:"fileName"`
	Size     int    `json:"size"`
}

// Fetch returns what is at a URL behind the Ingress.
func Fetch(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return Send(request)
}
