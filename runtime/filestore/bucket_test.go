//go:build interop

package filestore

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/filestore/filestoretest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

func TestBucket(t *testing.T) {
	s3 := filestoretest.StartS3(t)
	for _, tests := range []map[string]func(*fixture){suite, bucketSuite, presignSuite} {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(newFixture(t, s3.Bucket(t), s3.Access)) })
		}
	}
}

// front puts a server before the bucket. It keeps the Host, which signatures cover.
func (f *fixture) front(start func(http.Handler) *httptest.Server, intercept func(w http.ResponseWriter, r *http.Request, s3 http.Handler)) *httptest.Server {
	target, err := url.Parse(f.files.S3.Endpoint)
	f.must(err)
	s3 := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target); r.Out.Host = r.In.Host }}
	server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, s3) }))
	f.Cleanup(server.Close)
	return server
}

func (f *fixture) intercept(intercept func(w http.ResponseWriter, r *http.Request, s3 http.Handler)) {
	f.files.S3.Endpoint = f.front(httptest.NewServer, intercept).URL
	f.configure()
}

func pass(w http.ResponseWriter, r *http.Request, s3 http.Handler) { s3.ServeHTTP(w, r) }

func (f *fixture) wantFailure(words string) {
	f.Helper()
	_, err := f.store.Write(f.Context(), f.main, Draft{}, bytes.NewReader(noise(minPartSize+1)))
	if f.want(err, ErrUnavailable); !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "127.0.0.1") {
		f.Errorf("want %q and no address in: %v", words, err)
	}
}

var bucketSuite = map[string]func(*fixture){
	"a private CA is trusted only when it is named": func(f *fixture) {
		server := f.front(httptest.NewTLSServer, pass)
		f.files.S3.Endpoint = server.URL
		f.configure()
		f.wantFailure("files.s3.caBundle")
		f.files.S3.CABundle = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
		f.configure()
		f.read(f.main, f.write(f.main, Draft{}, noise(minPartSize+1)).ID)
	},
	// Both cases answer before the chain's last resort, the cloud's metadata service.
	"ambient credentials come from the environment": func(f *fixture) {
		f.Setenv("AWS_ACCESS_KEY_ID", f.snapshot.Server.Storage.AccessKeyID)
		f.Setenv("AWS_SECRET_ACCESS_KEY", f.snapshot.Server.Storage.SecretAccessKey)
		f.useAmbientCredentials()
	},
	"ambient credentials come from a pod identity agent": func(f *fixture) {
		access := f.snapshot.Server.Storage
		agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"AccessKeyId":%q,"SecretAccessKey":%q,"Expiration":"2200-01-01T00:00:00Z"}`, access.AccessKeyID, access.SecretAccessKey)
		}))
		defer agent.Close()
		for _, variable := range os.Environ() {
			if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
				f.Setenv(name, "")
			}
		}
		f.Setenv("HOME", f.TempDir())
		f.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent.URL)
		f.useAmbientCredentials()
	},
	"a wrong key is reported, and a corrected one takes effect": func(f *fixture) {
		right := f.snapshot.Server.Storage
		f.snapshot.Server.Storage.SecretAccessKey = "wrong"
		f.configure()
		f.wantFailure("403")
		f.snapshot.Server.Storage.SecretAccessKey = right.SecretAccessKey + "\n"
		f.configure()
		f.write(f.main, Draft{}, noise(1))
	},
	"two servers in one bucket do not see each other's files": func(f *fixture) {
		file := f.write(f.main, Draft{}, noise(1))
		f.must(f.rival.Configure(&f.files, &snapshot.Server{Name: "docs2", Storage: f.snapshot.Server.Storage}))
		f.want(f.find(f.main, file.ID), ErrNotFound)
	},
	"a part that fails leaves no object and no open upload": func(f *fixture) {
		f.intercept(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
			if r.URL.Query().Get("partNumber") == "2" {
				http.Error(w, "<Error><Code>InternalError</Code></Error>", http.StatusInternalServerError)
				return
			}
			s3.ServeHTTP(w, r)
		})
		f.wantFailure("500 InternalError")
		f.wantNothingStored()
		b := f.store.current.Load().bucket
		for upload := range b.core.ListIncompleteUploads(f.Context(), b.Bucket, "", true) {
			f.Errorf("left open: %+v", upload)
		}
	},
	"a write whose reply was lost still counts as the winner": func(f *fixture) {
		var lost atomic.Bool
		f.intercept(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
			if r.Header.Get("If-None-Match") != "" && !lost.Swap(true) {
				s3.ServeHTTP(httptest.NewRecorder(), r)
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			s3.ServeHTTP(w, r)
		})
		f.must(NewRecords[int](f.store, "jobs").Create(f.Context(), "a", "b", 1, time.Now().Add(time.Hour)))
	},
	"a read that S3 cuts short is an error": func(f *fixture) {
		file := f.write(f.main, Draft{}, noise(1<<20))
		f.intercept(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
			whole := httptest.NewRecorder()
			s3.ServeHTTP(whole, r)
			maps.Copy(w.Header(), whole.Header())
			_, _ = w.Write(whole.Body.Bytes()[:1<<19])
		})
		contents, err := f.store.Open(f.Context(), file)
		f.must(err)
		defer contents.Close()
		_, err = io.ReadAll(contents)
		f.want(err, ErrUnavailable)
	},
}

func (f *fixture) useAmbientCredentials() {
	f.files.S3.AmbientCredentials, f.snapshot.Server.Storage = true, snapshot.StorageAccess{}
	f.configure()
	f.read(f.main, f.write(f.main, Draft{}, noise(1)).ID)
}

func (f *fixture) presign(t *tenant.Tenant) (id, link string) {
	f.files.S3.Presign, f.files.MaxSize = true, 2*testLimit
	f.configure()
	id = NewID(t.UID)
	signed, err := f.store.PresignUpload(f.Context(), t, Draft{ID: id, Name: "скан.png"}, "job")
	f.must(err)
	return id, signed.URL
}

func (f *fixture) put(link string, contents []byte) {
	f.Helper()
	request, err := http.NewRequestWithContext(f.Context(), http.MethodPut, link, bytes.NewReader(contents))
	f.must(err)
	response, err := http.DefaultClient.Do(request)
	f.must(err)
	if f.must(response.Body.Close()); response.StatusCode != http.StatusOK {
		f.Fatalf("PUT: %s", response.Status)
	}
}

// watch watches from the process that did not make the link.
func (f *fixture) watch() <-chan Arrival {
	reports := make(chan Arrival, 16)
	f.background(func(ctx context.Context) {
		f.rival.WatchArrivals(ctx, &f.tenants, func(_ context.Context, arrival Arrival) { reports <- arrival })
	})
	return reports
}

var presignSuite = map[string]func(*fixture){
	"an accepted object cannot be swapped": func(f *fixture) {
		id, link := f.presign(f.main)
		f.put(link, noise(10))
		f.must(f.find(f.main, id))
		f.put(link, noise(11))
		if arrival := <-f.watch(); arrival.Tag != "job" || arrival.File.Size != 10 || arrival.File.MIMEType != "image/png" {
			f.Errorf("reported %+v", arrival)
		}
		f.put(link, noise(12))
		f.eventually("the later objects are removed", func() bool { return len(f.keys(arrivalsArea)) == 0 })
		if !bytes.Equal(f.read(f.main, id), noise(10)) {
			f.Error("the file has changed")
		}
	},
	"an object that is replaced while it is being accepted gives way to the newer": func(f *fixture) {
		id, link := f.presign(f.main)
		f.put(link, noise(10))
		var replaced atomic.Bool
		f.intercept(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
			if r.Header.Get("X-Amz-Copy-Source") != "" && !replaced.Swap(true) {
				f.put(link, noise(11))
			}
			s3.ServeHTTP(w, r)
		})
		if !bytes.Equal(f.read(f.main, id), noise(11)) {
			f.Error("the file is not the newer object")
		}
	},
	"an object that breaks a limit is refused and removed, and its link is used up": func(f *fixture) {
		f.presign(f.limited)
		reports := f.watch()
		for size, reason := range map[int]Reason{0: ErrEmpty, testLimit + 1: ErrOverLimit, 2*testLimit + 1: ErrTooLarge} {
			id, link := f.presign(f.limited)
			f.put(link, noise(size))
			f.want((<-reports).Refusal, reason)
			f.put(link, noise(1))
			f.eventually("the objects are removed", func() bool { return len(f.keys(arrivalsArea)) == 0 })
			f.want(f.find(f.limited, id), reason)
			f.wantNothingStored()
		}
	},
	"two processes accept one object together": func(f *fixture) {
		id, link := f.presign(f.limited)
		f.put(link, noise(testLimit))
		first := make(chan error)
		go func() { _, err := f.store.Find(f.Context(), tenant.Alone(f.limited), id); first <- err }()
		if f.must(errors.Join(f.find(f.limited, id), <-first)); len(f.keys(dataArea)) != 1 {
			f.Errorf("stored %v", f.keys(dataArea))
		}
	},
	"links are signed for publicEndpoint, which the server itself never calls": func(f *fixture) {
		var calls atomic.Int32
		public := f.front(httptest.NewServer, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) { calls.Add(1); s3.ServeHTTP(w, r) })
		f.files.S3.PublicEndpoint, f.files.S3.Region = public.URL, ""
		id, link := f.presign(f.main)
		f.put(link, noise(10))
		if f.read(f.main, id); calls.Load() != 1 {
			f.Errorf("the public endpoint got %d requests, want the upload alone", calls.Load())
		}
	},
}
