package link

import (
	"net/http"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/tenant"
)

// Send answers a request with a file of t, as a download link does, for a caller that has checked the right itself.
func (s *Service) Send(w http.ResponseWriter, r *http.Request, t *tenant.Tenant, file filestore.File) {
	s.transfer(w, r, t, Downloading, func(x *transfer) error { return s.send(x, file) })
}

func (s *Service) send(x *transfer, file filestore.File) error {
	contents, err := s.Store.Open(x.ctx, file)
	if err != nil {
		return err
	}
	defer contents.Close()
	x.Header().Set("Content-Type", file.MIMEType)
	x.Header().Set("ETag", `"`+file.ID+`"`)
	asAttachment(x.Header(), file.Name)
	// Each of a list of ranges would cost a request to S3, and a server may send the whole in their place.
	if strings.Contains(x.request.Header.Get("Range"), ",") {
		x.request.Header.Del("Range")
	}
	http.ServeContent(x, x.request, "", time.Time{}, contents)
	return nil
}

// asAttachment keeps a browser from running a tenant's file on our origin, and a proxy from keeping it.
func asAttachment(header http.Header, name string) {
	header.Set("Content-Disposition", filestore.Disposition(name))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox")
	header.Set("Cache-Control", "private, no-store")
	header.Set("X-Accel-Buffering", "no")
}
