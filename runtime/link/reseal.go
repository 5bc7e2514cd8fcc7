package link

import (
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"time"

	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/tenant"
)

// defaultResealedLifetime is for a server whose store is off, and so has no TTL.
const defaultResealedLifetime = 24 * time.Hour

// Only these headers cross, so the caller's token and cookies never reach an upstream, nor its cookies the caller.
var (
	requestHeaders  = []string{"Content-Type", "Range", "If-Range", "If-None-Match", "If-Modified-Since", "Accept"}
	responseHeaders = []string{"Content-Type", "Content-Length", "Content-Range", "Content-Encoding", "Accept-Ranges", "ETag", "Last-Modified", "Retry-After"}
)

// Remote is a link that an upstream made to itself.
type Remote struct {
	// Upstream is the upstream's name.
	Upstream string
	URL      string
	// Home is the replica that alone can reach the upstream, or empty if any can.
	Home string
}

// Resolver returns the transport that reaches target as t, adding the upstream's credentials.
// It must refuse a target that is no longer on the upstream's origin. The client sees its error, masked.
type Resolver func(ctx context.Context, t *tenant.Tenant, upstream string, target *url.URL) (http.RoundTripper, error)

// Peers reaches other replicas. Forward returns an error only if it has written nothing.
type Peers interface {
	Self() string
	Forward(w http.ResponseWriter, r *http.Request, home string) error
}

// Reseal returns a link of ours that streams to or from an upstream's (rule S17). Base is the caller's LinkBase.
func (s *Service) Reseal(t *tenant.Tenant, base string, direction Direction, remote Remote) string {
	granted := grant{owner: t.UID, expires: time.Now().Add(cmp.Or(s.Store.TTL(), defaultResealedLifetime)), remote: remote}
	if direction == Uploading {
		return base + layout.UploadsPath + granted.seal(s.Ring, direction)
	}
	return base + layout.DownloadsPath + granted.seal(s.Ring, direction) + "/" + url.PathEscape(visibleName(remote.URL))
}

// visibleName is the last element of a URL if that looks like a file's name, and not like the upstream's own token.
func visibleName(address string) string {
	const longestExtension = 8
	if parsed, err := url.Parse(address); err == nil {
		if extension := path.Ext(parsed.Path); extension != "" && len(extension) <= longestExtension {
			return filestore.CleanName(parsed.Path)
		}
	}
	return filestore.CleanName("")
}

func (s *Service) relay(x *transfer, granted *grant, direction Direction) error {
	ctx, cancel := context.WithCancel(x.ctx)
	defer cancel()
	// This also ends a transfer in which it is the upstream that stands still.
	watchdog := time.AfterFunc(2*x.stall, cancel)
	defer watchdog.Stop()
	moving := func(source io.Reader) io.Reader { return &watchedReader{source, watchdog, 2 * x.stall} }

	response, err := s.askUpstream(ctx, x, granted.remote, moving(x))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	copyHeaders(x.Header(), response.Header, responseHeaders)
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	asAttachment(x.Header(), filestore.CleanName(cmp.Or(parameters["filename"], visibleName(granted.remote.URL))))
	if location, err := response.Location(); err == nil {
		x.Header().Set("Location", s.redirect(x, *granted, direction, response.Request.URL, location))
	}
	_ = x.control.EnableFullDuplex() // an upstream may answer before it has the whole body
	x.WriteHeader(response.StatusCode)
	_, err = x.ReadFrom(moving(response.Body))
	return err
}

func (s *Service) askUpstream(ctx context.Context, x *transfer, remote Remote, body io.Reader) (*http.Response, error) {
	if x.request.ContentLength == 0 {
		body = nil
	}
	unreachable := &refusal{http.StatusBadGateway, "upstream", "the upstream " + remote.Upstream + " did not answer; try the same link again"}
	request, err := http.NewRequestWithContext(ctx, x.request.Method, remote.URL, body)
	if err != nil || s.Resolve == nil {
		return nil, errInvalid
	}
	request.ContentLength = x.request.ContentLength
	copyHeaders(request.Header, x.request.Header, requestHeaders)
	request.Header.Set("Accept-Encoding", "identity")
	observe.InjectHeader(ctx, request.Header)
	transport, err := s.Resolve(ctx, x.tenant, remote.Upstream, request.URL)
	if err != nil {
		unreachable.message = x.tenant.Mask(err.Error())
		return nil, unreachable
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		s.Log.Warn("an upstream's link failed", "tenant", x.tenant.ID, "upstream", remote.Upstream, "error", x.tenant.Mask(err.Error()))
		return nil, unreachable
	}
	response.Request = request
	return response, nil
}

// redirect reseals a location on the upstream's own origin, relative to the link in use. Others pass unchanged.
func (s *Service) redirect(x *transfer, granted grant, direction Direction, from, to *url.URL) string {
	if to.Scheme != from.Scheme || to.Host != from.Host {
		return to.String()
	}
	granted.remote.URL = to.String()
	if direction == Uploading {
		return granted.seal(s.Ring, direction)
	}
	return "../" + granted.seal(s.Ring, direction) + "/" + url.PathEscape(path.Base(x.request.URL.Path))
}

func copyHeaders(to, from http.Header, names []string) {
	for _, name := range names {
		if value := from.Get(name); value != "" {
			to.Set(name, value)
		}
	}
}

// watchedReader puts off a timer for as long as bytes keep coming.
type watchedReader struct {
	source io.Reader
	timer  *time.Timer
	limit  time.Duration
}

func (r *watchedReader) Read(buffer []byte) (int, error) {
	defer r.timer.Reset(r.limit)
	return r.source.Read(buffer)
}
