package link

import (
	"errors"
	"mime"
	"net/http"
	"strings"
	"sync"
	"testing"

	"evamcp.dev/operator/runtime/filestore"
)

func TestLinksToADirectory(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(inDirectory(t)) })
	}
}

// suite is what a client sees with any store, with and without pre-signed links.
var suite = map[string]func(*harness){
	"an upload arrives intact, and is announced and audited": func(h *harness) {
		upload, contents := h.reserve("../скан 1.png"), noise(17<<20)
		h.want(h.send(upload, contents), http.StatusOK, "")
		if tag := <-h.uploads; tag != "job-1" || upload.FileName != "скан 1.png" {
			h.Errorf("announced %q for %+v", tag, upload)
		}
		h.wantFile(upload, contents)
		h.wantAudit(`"event":"upload","outcome":"ok","tenant":"main","bytes":17825792`)
	},
	"a download is an attachment with its own name": func(h *harness) {
		for _, name := range []string{"Отчёт за 1 кв. (итог).xlsx", `a"b;c%41?#&+.html`, "a\r\nX-Evil: 1"} {
			download := h.save(name, []byte("<script>"))
			got := h.do(http.MethodGet, download.URL, nil)
			h.want(got, http.StatusOK, "<script>")
			kind, parameters, _ := mime.ParseMediaType(got.header.Get("Content-Disposition"))
			if kind != "attachment" || parameters["filename"] != filestore.CleanName(name) || got.header.Get("Content-Type") != download.MIMEType {
				h.Errorf("%q came with %v", name, got.header)
			}
		}
	},
	"a download can be resumed": func(h *harness) {
		contents := noise(1 << 20)
		got := h.do(http.MethodGet, h.save("a", contents).URL, nil, "Range", "bytes=700000-")
		if h.want(got, http.StatusPartialContent, ""); got.body != string(contents[700000:]) {
			h.Error("the range holds other bytes")
		}
	},
	"a link works again after a cut upload": func(h *harness) {
		upload, whole := h.reserve("a"), form(fieldName, string(noise(1<<20)))
		h.must(h.begin(upload.Method, upload.URL, len(whole), whole[:len(whole)/2]).Close())
		if _, err := h.find(upload); !errors.Is(err, filestore.ErrNotFound) {
			h.Fatalf("half a file was found: %v", err)
		}
		h.want(h.send(upload, noise(10)), http.StatusOK, "")
		h.wantFile(upload, noise(10))
	},
	"a repeated upload changes nothing": func(h *harness) {
		upload := h.reserve("a")
		h.send(upload, noise(10))
		h.wantFile(upload, noise(10))
		if again := h.send(upload, noise(11)); !h.Store.Presigns() {
			h.want(again, http.StatusConflict, "already been uploaded")
		}
		h.wantFile(upload, noise(10))
	},
	"of simultaneous uploads one is kept whole": func(h *harness) {
		upload := h.reserve("a")
		var senders sync.WaitGroup
		for i := range 2 {
			senders.Go(func() { h.send(upload, noise(1<<20+i)) })
		}
		senders.Wait()
		file, err := h.find(upload)
		h.must(err)
		h.wantFile(upload, noise(int(file.Size)))
	},
	"an empty or oversized upload is refused with the cause": func(h *harness) {
		h.files.MaxSize = 1 << 20
		h.reload()
		for size, words := range map[int]string{0: "empty", 1<<20 + 1: "1 MiB (files.maxSize)", 8 << 20: "1 MiB (files.maxSize)"} {
			upload := h.reserve("a")
			got := h.send(upload, noise(size))
			_, err := h.find(upload)
			if err == nil || !strings.Contains(got.body+err.Error(), words) {
				h.Fatalf("%d bytes: the sender saw %+v, and the tool %v", size, got, err)
			}
			if strings.Contains(err.Error(), "ask for a new one") {
				upload = h.reserve("a")
			}
			h.send(upload, noise(1<<20))
			h.wantFile(upload, noise(1<<20))
		}
	},
	"a tenant at its storage limit gets no link": func(h *harness) {
		h.snapshot.Tenants[0].Limits.StorageBytes = 10
		h.reload()
		h.save("a", noise(10))
		if _, err := h.Reserve(h.Context(), h.main, h.base, Reservation{}); !errors.Is(err, filestore.ErrOverLimit) {
			h.Errorf("got %v", err)
		}
	},
}
