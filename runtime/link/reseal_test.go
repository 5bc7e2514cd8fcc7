package link

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/tenant"
)

type asTenant string

func (id asTenant) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("X-Eva-Tenant-Id", string(id))
	return http.DefaultTransport.RoundTrip(r)
}

// replicas is this replica, "here", and one other, "there".
type replicas struct{}

func (replicas) Self() string { return "here" }

func (replicas) Forward(w http.ResponseWriter, _ *http.Request, home string) error {
	if home != "there" {
		return errors.New("gone")
	}
	_, err := io.WriteString(w, "from there")
	return err
}

// withUpstream starts a service with no store, and returns a way to reseal the paths of an upstream.
func withUpstream(t *testing.T, stall time.Duration, upstream http.HandlerFunc) (*harness, func(Direction, string) string) {
	server := httptest.NewServer(upstream)
	t.Cleanup(server.Close)
	h := inDirectory(t, func(s *Service) {
		s.Peers, s.StallTimeout = replicas{}, stall
		s.Resolve = func(_ context.Context, t *tenant.Tenant, name string, _ *url.URL) (http.RoundTripper, error) {
			if name != "scans" {
				return nil, errors.New("the upstream was removed")
			}
			return asTenant(t.ID), nil
		}
	})
	h.must(h.Store.Configure(nil, nil))
	return h, func(direction Direction, path string) string {
		return h.Reseal(h.main, h.base, direction, Remote{Upstream: "scans", URL: server.URL + path, Home: "here"})
	}
}

func TestS17_DownloadStreamsFromTheUpstream(t *testing.T) {
	h, reseal := withUpstream(t, 0, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/files/текст.html?key=1", http.StatusFound)
			return
		}
		w.Header().Set("Set-Cookie", "a=b")
		seen := strings.Join([]string{r.URL.RawQuery, r.Header.Get("X-Eva-Tenant-Id"), r.Header.Get("Authorization") + r.Header.Get("Cookie")}, "|")
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("<"+seen+">"))
	})
	link := reseal(Downloading, "/files/текст.html?key=1")
	got := h.do(http.MethodGet, link, nil, "Authorization", "Bearer ours", "Cookie", "ours", "X-Eva-Tenant-Id", "other")
	if h.want(got, http.StatusOK, "<key=1|main|>"); got.header.Get("Set-Cookie") != "" || !strings.HasPrefix(got.header.Get("Content-Disposition"), "attachment") ||
		!strings.HasSuffix(link, url.PathEscape("текст.html")) {
		t.Errorf("%s came with %v", link, got.header)
	}
	h.want(h.do(http.MethodGet, link, nil, "Range", "bytes=1-3"), http.StatusPartialContent, "key")
	h.want(h.do(http.MethodHead, link, nil), http.StatusOK, "")
	h.want(h.do(http.MethodGet, reseal(Downloading, "/moved"), nil), http.StatusOK, "<key=1|main|>")
}

func TestS17_UploadStreamsToTheUpstream(t *testing.T) {
	contents := noise(4 << 20)
	h, reseal := withUpstream(t, 0, func(w http.ResponseWriter, r *http.Request) {
		file, _, err := r.FormFile("scan")
		if err != nil {
			http.Error(w, "no scan", http.StatusUnprocessableEntity)
			return
		}
		w.WriteHeader(http.StatusCreated)
		_, _ = io.Copy(w, file)
	})
	upload := Upload{URL: reseal(Uploading, "/up/1"), Method: http.MethodPost, FieldName: "scan"}
	h.want(h.send(upload, contents), http.StatusCreated, string(contents))
	h.want(h.do(http.MethodPut, upload.URL, noise(10)), http.StatusUnprocessableEntity, "no scan")
}

func TestS17_UpstreamThatFailsNeverGivesAWholeFile(t *testing.T) {
	h, reseal := withUpstream(t, 200*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/silent" {
			_, _ = w.Write(noise(1 << 20))
		}
		if r.URL.Path != "/cut" {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	})
	for _, path := range []string{"/cut", "/stalled"} {
		if got := h.do(http.MethodGet, reseal(Downloading, path), nil); got.err == nil && got.status == http.StatusOK {
			t.Errorf("%s ended as if whole, with %d bytes", path, len(got.body))
		}
	}
	h.want(h.do(http.MethodGet, reseal(Downloading, "/silent"), nil), http.StatusBadGateway, "scans did not answer")
}

func TestS17_LinkGoesToTheReplicaThatHoldsTheUpstream(t *testing.T) {
	h, _ := withUpstream(t, 0, nil)
	get := func(upstream, home string) reply {
		return h.do(http.MethodGet, h.Reseal(h.main, h.base, Downloading, Remote{Upstream: upstream, URL: "http://127.0.0.1/a", Home: home}), nil)
	}
	h.want(get("scans", "there"), http.StatusOK, "from there")
	h.want(get("scans", "elsewhere"), http.StatusGone, "is gone")
	h.want(get("removed", ""), http.StatusBadGateway, "was removed")
}
