// Package link hands out upload and download links, and serves them. A link is its own credential.
package link

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/tenant"
)

// fieldName is the form field that holds an upload (rule F3).
const fieldName = "file"

// Service makes links, and is the handler of layout.UploadsPath and layout.DownloadsPath.
// Set its fields before it serves.
type Service struct {
	Store    *filestore.Store
	Tenants  *tenant.Registry
	Ring     *seal.Ring
	Recorder *observe.Recorder
	Log      *slog.Logger
	// StallTimeout is how long a transfer may stand still. Zero is a minute.
	StallTimeout time.Duration

	// OnUpload, if set, hears of each committed upload that has a Reservation.Tag. It may hear of
	// one twice, or not at all if the process dies first, so it cannot be the only way to learn of it.
	OnUpload func(ctx context.Context, t *tenant.Tenant, tag string, file filestore.File)

	// Resolve and Peers are needed only for Reseal.
	Resolve Resolver
	Peers   Peers
}

// Reservation asks for an upload link.
type Reservation struct {
	// ID is from filestore.NewID for the same tenant, or empty for a new one.
	ID   string
	Name string
	// Tag is a short word, such as a job's id, that is handed to OnUpload.
	Tag string
	// Lifetime is how long the file is kept once it has arrived, if that is longer than the store's TTL.
	Lifetime time.Duration
}

// Upload is what a tool returns to have EVA send a file (rules F3 and F4).
type Upload struct {
	FileID    string `json:"fileId,omitempty"`
	URL       string `json:"uploadUrl"`
	Method    string `json:"method"`
	Encoding  string `json:"encoding"`
	FieldName string `json:"fieldName"`
	FileName  string `json:"fileName"`
	// Expires is when the link stops working.
	Expires time.Time `json:"-"`
}

// Download is what a tool returns to have EVA fetch a file (rule F2).
type Download struct {
	URL      string `json:"downloadUrl"`
	FileID   string `json:"fileId"`
	FileName string `json:"fileName"`
	MIMEType string `json:"mimeType"`
	Size     int64  `json:"size"`
	// ExpiresAt is when the link stops working.
	ExpiresAt time.Time `json:"expiresAt"`
}

// Run cleans the store, and accepts what arrives by pre-signed links, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { s.Store.Run(ctx) })
	s.Store.WatchArrivals(ctx, s.Tenants, s.arrived)
	loops.Wait()
}

func (s *Service) arrived(ctx context.Context, arrival filestore.Arrival) {
	event := observe.Event{Kind: observe.Upload, Outcome: observe.OK, Tenant: arrival.Tenant.ID, Bytes: arrival.File.Size}
	if arrival.Refusal == nil {
		s.announce(ctx, arrival.Tenant, arrival.Tag, arrival.File)
	} else {
		event.Outcome, event.Reason = observe.Refused, string(arrival.Refusal.Reason)
	}
	s.Recorder.Record(event)
}

// Reserve returns a link by which t can receive one file. Base is the caller's LinkBase.
func (s *Service) Reserve(ctx context.Context, t *tenant.Tenant, base string, wanted Reservation) (Upload, error) {
	draft := filestore.Draft{ID: wanted.ID, Name: filestore.CleanName(wanted.Name), Lifetime: wanted.Lifetime}
	if draft.ID == "" {
		draft.ID = filestore.NewID(t.UID)
	}
	if err := s.Store.Admit(ctx, t, "", 0); err != nil {
		return Upload{}, err
	}
	upload := Upload{FileID: draft.ID, FieldName: fieldName, FileName: draft.Name}
	if s.Store.Presigns() {
		signed, err := s.Store.PresignUpload(ctx, t, draft, wanted.Tag)
		upload.Method, upload.Encoding, upload.URL, upload.Expires = http.MethodPut, "raw", signed.URL, signed.Expires
		return upload, err
	}
	upload.Method, upload.Encoding, upload.Expires = http.MethodPost, "multipart", time.Now().Add(s.Store.TTL())
	granted := grant{owner: t.UID, expires: upload.Expires, file: draft, tag: wanted.Tag}
	upload.URL = base + layout.UploadsPath + granted.seal(s.Ring, Uploading)
	return upload, nil
}

// Save stores a stream as a file of t, and returns a link to it. Base is the caller's LinkBase.
func (s *Service) Save(ctx context.Context, t *tenant.Tenant, base string, draft filestore.Draft, body io.Reader) (Download, error) {
	file, err := s.Store.Write(ctx, t, draft, body)
	if err != nil {
		return Download{}, err
	}
	return s.Offer(ctx, base, file)
}

// Offer returns a new link to a stored file. Base is the caller's LinkBase.
func (s *Service) Offer(ctx context.Context, base string, file filestore.File) (Download, error) {
	download := Download{FileID: file.ID, FileName: file.Name, MIMEType: file.MIMEType, Size: file.Size, ExpiresAt: file.Expires.Truncate(time.Second)}
	if s.Store.Presigns() {
		signed, err := s.Store.PresignDownload(ctx, file)
		download.URL, download.ExpiresAt = signed.URL, signed.Expires
		return download, err
	}
	granted := grant{owner: file.Owner, expires: file.Expires, file: filestore.Draft{ID: file.ID}}
	download.URL = base + layout.DownloadsPath + granted.seal(s.Ring, Downloading) + "/" + url.PathEscape(file.Name)
	return download, nil
}
