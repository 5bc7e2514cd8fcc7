package filestore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

func inDirectory(t *testing.T) *fixture { return newFixture(t, nil, snapshot.StorageAccess{}) }

func TestDirectory(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(inDirectory(t)) })
	}
}

func TestSweepRemovesWhatDeadWritersLeft(t *testing.T) {
	f := inDirectory(t)
	p, long := f.store.current.Load(), time.Now().Add(-2*abandonedAfter)
	file := f.write(f.main, Draft{}, noise(5))
	loser, running := file, File{ID: NewID(f.main.UID), Owner: f.main.UID, attempt: "running"}
	loser.attempt = "loser"
	f.must(p.put(t.Context(), running.dataKey(), noise(1)))
	for _, key := range []string{loser.dataKey(), key(dataArea, "gone", "x_y"), key(scratchArea, "x")} {
		f.must(errors.Join(p.put(t.Context(), key, noise(1)), os.Chtimes(f.store.directory.path(key), long, long)))
	}
	f.must(errors.Join(os.Chtimes(f.store.directory.path(file.dataKey()), long, long), p.sweep(t.Context())))
	if left := strings.Join(append(f.keys(dataArea), f.keys(scratchArea)...), " "); strings.Count(left, " ") != 1 ||
		!strings.Contains(left, file.dataKey()) || !strings.Contains(left, running.dataKey()) {
		t.Errorf("left %s; want the committed file and the running write", left)
	}
}

// fullDisk is a directory on which a write runs out of space halfway.
type fullDisk struct{ objects }

func (d fullDisk) write(ctx context.Context, key string, body io.Reader) error {
	return errors.Join(d.objects.write(ctx, key, io.LimitReader(body, 5)), &fs.PathError{Op: "write", Path: "/volume/" + key, Err: syscall.ENOSPC})
}

func TestFullDiskIsNamedAndLeavesNothing(t *testing.T) {
	f := inDirectory(t)
	f.store.current.Load().objects = fullDisk{f.store.directory}
	_, err := f.store.Write(t.Context(), f.main, Draft{}, strings.NewReader("more than fits"))
	if f.want(err, ErrFull); strings.Contains(err.Error(), "/volume") {
		t.Errorf("the path is shown: %v", err)
	}
	f.wantNothingStored()
}

func TestSettingsApplyAtOnceAndFilesStay(t *testing.T) {
	f := inDirectory(t)
	file := f.write(f.main, Draft{}, noise(10))
	f.must(f.rival.Configure(nil, &f.snapshot.Server))
	f.want(f.find(f.main, file.ID), ErrUnavailable)
	f.files.MaxSize = 9
	f.configure()
	f.must(f.find(f.main, file.ID))
	f.want(f.store.Admit(t.Context(), f.main, "", 10), ErrTooLarge)
}

func TestReadsTheStoredFormatOfVersion1(t *testing.T) {
	f := inDirectory(t)
	f.must(os.CopyFS(f.store.directory.root, os.DirFS("testdata/v1")))
	const id = "aaaaaaaaaaaaaaaafaeaec1f204f"
	file, err := f.store.Find(t.Context(), tenant.Alone(f.main), id)
	if f.must(err); file.Name != "отчёт.txt" || file.MIMEType != "text/plain" || string(f.read(f.main, id)) != "Привет" {
		t.Errorf("read %+v", file)
	}
	reserved, err := load[reservation](t.Context(), f.store.directory, reservationKey(f.main.UID, id))
	if value := reserved.Value; err != nil || value.Name != "скан.png" || value.Tag != "job" || value.Lifetime != time.Hour || !errors.Is(value.Refusal, ErrEmpty) {
		t.Errorf("read %+v, %v", reserved, err)
	}
}

func TestNewerRecordIsReportedAndNotSwept(t *testing.T) {
	f := inDirectory(t)
	f.files.TTL = time.Nanosecond
	f.configure()
	id, p := NewID(f.main.UID), f.store.current.Load()
	f.must(p.put(t.Context(), key(filesArea, f.main.UID, id), []byte(`{"version":2,"value":[]}`)))
	if err := p.sweep(t.Context()); err == nil || !strings.Contains(f.find(f.main, id).Error(), "upgrade evamcp") {
		t.Errorf("the sweep said %v, and Find %v", err, f.find(f.main, id))
	}
}

func TestBadBucketSettingsNameTheirField(t *testing.T) {
	keys := snapshot.StorageAccess{AccessKeyID: "id", SecretAccessKey: "key"}
	for field, test := range map[string]struct {
		s3     snapshot.S3
		access snapshot.StorageAccess
	}{
		"files.s3.endpoint":              {snapshot.S3{Endpoint: "s3.example.com", Bucket: "files"}, keys},
		"files.s3.publicEndpoint":        {snapshot.S3{Endpoint: "https://s3.example.com", PublicEndpoint: "https://example.com/s3", Bucket: "files"}, keys},
		"files.s3.bucket":                {snapshot.S3{Endpoint: "https://s3.example.com", Bucket: "a/b"}, keys},
		"files.s3.caBundle":              {snapshot.S3{Endpoint: "https://s3.example.com", Bucket: "files", CABundle: "text"}, keys},
		"files.s3.credentialsSecretName": {s3: snapshot.S3{Endpoint: "https://s3.example.com", Bucket: "files"}},
	} {
		f := inDirectory(t)
		err := f.store.Configure(&snapshot.Files{S3: &test.s3}, &snapshot.Server{Storage: test.access})
		if err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
		f.want(f.store.Admit(t.Context(), f.main, "", 0), ErrUnavailable)
	}
}
