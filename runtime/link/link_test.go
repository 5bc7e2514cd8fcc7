package link

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"evamcp.dev/operator/runtime/filestore"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"), goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

func fieldsOf[T Upload | Download](h *harness, value T) []string {
	data, err := json.Marshal(value)
	var fields map[string]json.RawMessage
	h.must(errors.Join(err, json.Unmarshal(data, &fields)))
	return slices.Sorted(maps.Keys(fields))
}

func TestF2_DownloadURLNeedsNoToken(t *testing.T) {
	h := inDirectory(t)
	download := h.save("отчёт.pdf", []byte("%PDF"))
	if got := strings.Join(fieldsOf(h, download), " "); got != "downloadUrl expiresAt fileId fileName mimeType size" {
		t.Errorf("the fields are %s", got)
	}
	got := h.do(http.MethodGet, download.URL, nil)
	if h.want(got, http.StatusOK, "%PDF"); got.header.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("the headers are %v", got.header)
	}
	if head := h.do(http.MethodHead, download.URL, nil); head.header.Get("Content-Length") != "4" || head.body != "" {
		t.Errorf("HEAD gave %+v", head)
	}
	h.want(h.do(http.MethodGet, download.URL, nil, "Range", "bytes=9-"), http.StatusRequestedRangeNotSatisfiable, "")
	h.want(h.do(http.MethodGet, download.URL, nil, "Range", "bytes=0-0,2-2"), http.StatusOK, "%PDF")
	h.wantAudit(`"event":"download","outcome":"ok","tenant":"main","bytes":4`)
	if audit := h.audit.String(); strings.Contains(audit, path.Base(path.Dir(download.URL))) || strings.Contains(audit, "отчёт") {
		t.Errorf("the audit log holds a link or a name: %s", audit)
	}
}

func TestF3_UploadIsAMultipartPostOfTheFieldFile(t *testing.T) {
	h := inDirectory(t)
	upload := h.reserve("скан.png")
	if got := strings.Join(fieldsOf(h, upload), " "); got != "encoding fieldName fileId fileName method uploadUrl" ||
		upload.Method != http.MethodPost || upload.Encoding != "multipart" || upload.FieldName != "file" || path.Base(path.Dir(upload.URL)) != "uploads" {
		t.Errorf("got %+v", upload)
	}
	h.want(h.do(http.MethodPost, upload.URL, form("before", "x", "file", "PNG", "after", "y"), "Content-Type", testFormType),
		http.StatusOK, `"fileName":"скан.png","mimeType":"image/png","size":3`)
}

func TestF5_UploadIsNeverHeldInMemory(t *testing.T) {
	h := inDirectory(t)
	upload, body := h.reserve("a"), form(fieldName, string(noise(testMaxSize)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	h.want(h.do(http.MethodPost, upload.URL, body, "Content-Type", testFormType), http.StatusOK, "")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > testMaxSize/8 {
		t.Errorf("an upload of %d bytes allocated %d", testMaxSize, allocated)
	}
}

func TestF6_LinksStartWithTheCallersBase(t *testing.T) {
	h := inDirectory(t)
	h.base = "https://eva.example.com/erp"
	if up, down := h.reserve("a").URL, h.save("я.txt", nil).URL; !strings.HasPrefix(up, h.base+"/api/v1/uploads/") ||
		!strings.HasPrefix(down, h.base+"/api/v1/downloads/") || !strings.HasSuffix(down, "/%D1%8F.txt") {
		t.Errorf("the links are %s and %s", up, down)
	}
}

func TestRawPutIsAccepted(t *testing.T) {
	h := inDirectory(t)
	upload := h.reserve("a")
	h.want(h.do(http.MethodPut, upload.URL, noise(10)), http.StatusOK, upload.FileID)
	h.wantFile(upload, noise(10))
}

func TestBadFormIsRefusedAndTheLinkStillWorks(t *testing.T) {
	h := inDirectory(t)
	upload, good := h.reserve("a"), form(fieldName, "text")
	for _, test := range []struct {
		words, contentType string
		body               []byte
	}{
		{"not a form", "application/json", []byte("{}")},
		{"not a form", formType, good},
		{`no field \"file\"`, testFormType, form("document", "text")},
		{"more than one file", testFormType, form(fieldName, "a", fieldName, "b")},
		{"more than 1 MiB besides", testFormType, form("other", string(noise(2<<20)), fieldName, "a")},
		{"more than 1 MiB besides", testFormType, form(fieldName, "a", "other", string(noise(2<<20)))},
		{"damaged", testFormType, []byte("no boundary here")},
		{"damaged", testFormType, nil},
		{"cut short", testFormType, good[:len(good)-len("t\r\n--edge--\r\n")]},
		{"cut short", testFormType, good[:len(good)-len("--\r\n")]},
	} {
		h.want(h.do(http.MethodPost, upload.URL, test.body, "Content-Type", test.contentType), http.StatusBadRequest, test.words)
	}
	h.want(h.send(upload, noise(10)), http.StatusOK, "")
}

func TestOversizedUploadIsRefusedBeforeItsBody(t *testing.T) {
	h := inDirectory(t)
	h.want(finish(h.begin(http.MethodPost, h.reserve("a").URL, 1<<40, nil), func() {}), http.StatusRequestEntityTooLarge, "32 MiB")
	h.wantAudit(`"event":"upload","outcome":"refused","tenant":"main","reason":"maxSize"`)
}

func TestLinkOpensOnlyAsItWasMade(t *testing.T) {
	h := inDirectory(t)
	up, down := h.reserve("a").URL, h.save("b", noise(1)).URL
	for _, link := range []string{up[:len(up)-2], h.base + "/api/v1/uploads/", strings.Replace(up, "uploads", "downloads", 1), strings.Replace(down, "downloads", "uploads", 1)} {
		h.want(h.do(http.MethodGet, link, nil), http.StatusNotFound, "not valid")
	}
	h.want(h.do(http.MethodGet, up, nil), http.StatusMethodNotAllowed, "use POST")
	h.want(h.do(http.MethodDelete, down, nil), http.StatusMethodNotAllowed, "use GET")
	h.wantAudit(`"event":"refusal","outcome":"refused","reason":"link"`)
}

func TestLinksExpire(t *testing.T) {
	h := inDirectory(t)
	h.files.TTL = 50 * time.Millisecond
	h.reload()
	upload, download := h.reserve("a"), h.save("b", noise(1))
	h.eventually("the download has expired", func() bool { return h.do(http.MethodGet, download.URL, nil).status == http.StatusGone })
	h.want(h.send(upload, noise(1)), http.StatusGone, "expired")
}

func TestS9_RevocationEndsLinksAndTransfers(t *testing.T) {
	h := inDirectory(t)
	upload, download, body := h.reserve("a"), h.save("b", noise(testMaxSize)), form(fieldName, string(noise(testMaxSize)))
	// No socket buffers so much, so the upload is under way once this returns.
	sending := h.begin(http.MethodPost, upload.URL, len(body), body[:len(body)-100])
	if got := finish(h.begin(http.MethodGet, download.URL, 0, nil), func() {
		h.revoke()
		h.wantAudit(`"event":"download","outcome":"refused","tenant":"main","reason":"tenant"`)
	}); got.err == nil {
		t.Errorf("the download ended as if whole, with %d bytes", len(got.body))
	}
	h.want(finish(sending, func() {}), http.StatusForbidden, "suspended or deleted")
	h.want(h.do(http.MethodGet, download.URL, nil), http.StatusForbidden, "suspended or deleted")
	if _, err := h.find(upload); !errors.Is(err, filestore.ErrNotFound) {
		t.Errorf("the upload was kept: %v", err)
	}
}

func TestStalledClientsAreDropped(t *testing.T) {
	h := inDirectory(t, func(s *Service) { s.StallTimeout = 200 * time.Millisecond })
	body := form(fieldName, string(noise(1<<20)))
	for _, sent := range []int{0, len(body) / 2} {
		h.want(finish(h.begin(http.MethodPost, h.reserve("a").URL, len(body), body[:sent]), func() {}), http.StatusRequestTimeout, "stood still")
	}
	got := finish(h.begin(http.MethodGet, h.save("b", noise(testMaxSize)).URL, 0, nil), func() {
		h.wantAudit(`"event":"download","outcome":"error","tenant":"main","reason":"stalled"`)
	})
	if !errors.Is(got.err, io.ErrUnexpectedEOF) {
		t.Errorf("the download ended with %v", got.err)
	}
}

const sampleGrant = "1\x00uid\x00rs\x00id\x00скан.png\x00rs\x00job\x00scans\x0010.0.0.1\x00http://scans/a"

func TestReadsAGrantOfVersion1(t *testing.T) {
	want := grant{"uid", time.UnixMilli(1000), filestore.Draft{ID: "id", Name: "скан.png", Lifetime: time.Second}, "job", Remote{"scans", "http://scans/a", "10.0.0.1"}}
	if got, valid := decodeGrant(sampleGrant); !valid || *got != want {
		t.Errorf("read %+v", got)
	}
	if _, valid := decodeGrant("2" + sampleGrant[1:]); valid {
		t.Error("read a later version")
	}
}

func FuzzGrant(f *testing.F) {
	f.Add(sampleGrant)
	f.Fuzz(func(t *testing.T, contents string) {
		if first, valid := decodeGrant(contents); valid {
			if second, valid := decodeGrant(first.encode()); !valid || second.owner != first.owner || second.remote != first.remote {
				t.Fatalf("%+v became %+v", first, second)
			}
		}
	})
}
