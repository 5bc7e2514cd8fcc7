package filestore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

const (
	testMaxSize = 40 << 20
	testLimit   = 1 << 20
	// rivals are few because SeaweedFS makes each one that finds a key locked wait for seconds.
	rivals = 3
)

// fixture is two processes on one store, with an unlimited tenant, another, and one that has a storage limit.
type fixture struct {
	*testing.T
	store, rival         *Store
	files                snapshot.Files
	snapshot             snapshot.Snapshot
	tenants              tenant.Registry
	main, other, limited *tenant.Tenant
}

func newFixture(t *testing.T, s3 *snapshot.S3, access snapshot.StorageAccess) *fixture {
	dir, log := t.TempDir(), slog.New(slog.NewTextHandler(t.Output(), nil))
	f := &fixture{T: t, store: New(dir, log), rival: New(dir, log), files: snapshot.Files{MaxSize: testMaxSize, TTL: time.Hour, S3: s3}}
	f.snapshot.Server = snapshot.Server{Name: "docs", DefaultTenant: "main", Storage: access}
	f.snapshot.Tenants = []snapshot.Tenant{
		{ID: "main", UID: "uid-main"}, {ID: "other", UID: "uid-main2"},
		{ID: "limited", UID: "uid-limited", Limits: snapshot.Limits{StorageBytes: testLimit}},
	}
	directory := f.tenants.Update(&f.snapshot)
	f.main, f.other, f.limited = directory.ByID("main"), directory.ByID("other"), directory.ByID("limited")
	f.configure()
	return f
}

func (f *fixture) configure() {
	f.must(errors.Join(f.store.Configure(&f.files, &f.snapshot.Server), f.rival.Configure(&f.files, &f.snapshot.Server)))
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) want(err error, reason Reason) {
	f.Helper()
	if !errors.Is(err, reason) {
		f.Fatalf("got the error %v, want the reason %v", err, reason)
	}
}

func (f *fixture) write(t *tenant.Tenant, draft Draft, contents []byte) File {
	f.Helper()
	file, err := f.store.Write(f.Context(), t, draft, bytes.NewReader(contents))
	f.must(err)
	return file
}

// read reads through the other process.
func (f *fixture) read(t *tenant.Tenant, id string) []byte {
	f.Helper()
	file, err := f.rival.Find(f.Context(), tenant.Alone(t), id)
	f.must(err)
	contents, err := f.rival.Open(f.Context(), file)
	f.must(err)
	defer contents.Close()
	data, err := io.ReadAll(contents)
	f.must(err)
	return data
}

func (f *fixture) find(t *tenant.Tenant, id string) error {
	_, err := f.rival.Find(f.Context(), tenant.Alone(t), id)
	return err
}

func (f *fixture) keys(area string) (keys []string) {
	f.Helper()
	for found, err := range f.store.current.Load().list(f.Context(), area) {
		f.must(err)
		keys = append(keys, found.key)
	}
	return keys
}

func (f *fixture) wantNothingStored() {
	f.Helper()
	if keys := slices.Concat(f.keys(dataArea), f.keys(filesArea), f.keys(scratchArea)); len(keys) > 0 {
		f.Fatalf("left in the store: %v", keys)
	}
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("timed out waiting until %s", what)
		}
	}
}

func (f *fixture) background(run func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { run(f.Context()) })
	f.Cleanup(running.Wait)
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

// suite is what holds for a directory and for a bucket alike.
var suite = map[string]func(*fixture){
	"a file of any size comes back intact": func(f *fixture) {
		for _, size := range []int{0, 1, bufferSize, bufferSize + 1, minPartSize, testMaxSize} {
			contents := noise(size)
			file := f.write(f.main, Draft{Name: "скан.pdf"}, contents)
			if file.Size != int64(size) || file.Name != "скан.pdf" || file.MIMEType != "application/pdf" || !bytes.Equal(f.read(f.main, file.ID), contents) {
				f.Errorf("%d bytes came back changed: %+v", size, file)
			}
		}
	},
	"S10 a file outside the allowed list is unknown": func(f *fixture) {
		file := f.write(f.other, Draft{}, noise(10))
		foreign, unknown := f.find(f.main, file.ID), f.find(f.main, NewID(f.main.UID))
		f.want(foreign, ErrNotFound)
		for _, err := range []error{unknown, f.find(f.main, "../"+f.other.UID+"/"+file.ID), f.find(f.main, "")} {
			if fmt.Sprint(err) != foreign.Error() {
				f.Errorf("the answers differ: %v and %v", foreign, err)
			}
		}
		_, err := f.rival.Find(f.Context(), tenant.Binding{Primary: f.main, Allowed: []*tenant.Tenant{f.main, f.other}}, file.ID)
		f.must(err)
	},
	"S9 a new tenant with the same id inherits no file": func(f *fixture) {
		file := f.write(f.main, Draft{}, noise(10))
		f.snapshot.Tenants[0].UID = "uid-new"
		f.want(f.find(f.tenants.Update(&f.snapshot).ByID("main"), file.ID), ErrNotFound)
	},
	"a file is unknown until it is whole": func(f *fixture) {
		id, done := NewID(f.main.UID), make(chan error)
		from, to := io.Pipe()
		go func() { _, err := f.store.Write(f.Context(), f.main, Draft{ID: id}, from); done <- err }()
		_, err := to.Write(noise(3 * bufferSize))
		f.must(err)
		f.want(f.find(f.main, id), ErrNotFound)
		f.must(errors.Join(to.Close(), <-done, f.find(f.main, id)))
	},
	"a cut stream leaves nothing": func(f *fixture) {
		for _, size := range []int{0, 10, minPartSize + bufferSize} {
			for _, cut := range []error{io.ErrUnexpectedEOF, fmt.Errorf("read: %w", io.EOF)} {
				_, err := f.store.Write(f.Context(), f.main, Draft{}, io.MultiReader(bytes.NewReader(noise(size)), iotest.ErrReader(cut)))
				f.want(err, ErrCut)
			}
		}
		_, err := f.store.Write(f.Context(), f.main, Draft{Size: 11}, bytes.NewReader(noise(10)))
		f.want(err, ErrCut)
		f.wantNothingStored()
	},
	"a file above maxSize is refused, at once if announced": func(f *fixture) {
		_, err := f.store.Write(f.Context(), f.main, Draft{Size: testMaxSize + 1}, iotest.ErrReader(io.ErrClosedPipe))
		f.want(err, ErrTooLarge)
		_, err = f.store.Write(f.Context(), f.main, Draft{}, bytes.NewReader(noise(testMaxSize+1)))
		if f.want(err, ErrTooLarge); !strings.Contains(err.Error(), "40 MiB (files.maxSize)") {
			f.Errorf("the limit is not named: %v", err)
		}
		f.wantNothingStored()
	},
	"of many writers with one id exactly one wins": func(f *fixture) {
		id, errs := NewID(f.main.UID), make([]error, rivals)
		var writers sync.WaitGroup
		for i := range errs {
			writers.Go(func() {
				_, errs[i] = []*Store{f.store, f.rival}[i%2].Write(f.Context(), f.main, Draft{ID: id}, bytes.NewReader(noise(1000+i)))
			})
		}
		writers.Wait()
		if winner := f.oneWinner(errs); !bytes.Equal(f.read(f.main, id), noise(1000+winner)) || len(f.keys(dataArea)) != 1 {
			f.Errorf("the store holds %v, and not only the winner's bytes", f.keys(dataArea))
		}
	},
	"the storage limit counts other processes and no other tenant": func(f *fixture) {
		f.write(f.main, Draft{}, noise(2*testLimit))
		first := f.write(f.limited, Draft{}, noise(testLimit-10))
		_, err := f.rival.Write(f.Context(), f.limited, Draft{}, bytes.NewReader(noise(11)))
		f.want(err, ErrOverLimit)
		f.write(f.limited, Draft{}, noise(10))
		f.want(f.rival.Admit(f.Context(), f.limited, "", 0), ErrOverLimit)
		f.must(f.rival.Remove(f.Context(), first))
		f.want(f.find(f.limited, first.ID), ErrNotFound)
		f.write(f.limited, Draft{}, noise(testLimit-10))
	},
	"simultaneous writes never exceed the storage limit": func(f *fixture) {
		errs := make([]error, 8)
		var writers sync.WaitGroup
		for i := range errs {
			writers.Go(func() {
				_, errs[i] = []*Store{f.store, f.rival}[i%2].Write(f.Context(), f.limited, Draft{}, bytes.NewReader(noise(testLimit/3)))
			})
		}
		writers.Wait()
		stored := len(f.keys(dataArea))
		if refused := len(slices.DeleteFunc(errs, func(err error) bool { return !errors.Is(err, ErrOverLimit) })); stored > 3 || stored+refused != 8 {
			f.Errorf("%d thirds of the limit were stored, and %d refused", stored, refused)
		}
	},
	"expired files make room without waiting for a sweep": func(f *fixture) {
		f.files.TTL = 50 * time.Millisecond
		f.configure()
		file := f.write(f.limited, Draft{}, noise(testLimit))
		f.eventually("the file has expired", func() bool { return errors.Is(f.find(f.limited, file.ID), ErrNotFound) })
		f.write(f.limited, Draft{}, noise(testLimit))
	},
	"two sweepers remove what has expired and nothing else": func(f *fixture) {
		f.files.TTL = 50 * time.Millisecond
		f.configure()
		records := NewRecords[int](f.store, "jobs")
		f.must(errors.Join(records.Put(f.Context(), "a", "old", 1, time.Now()), records.Put(f.Context(), "a", "new", 2, time.Now().Add(time.Hour))))
		long := f.write(f.main, Draft{Lifetime: time.Hour}, noise(1))
		kept, err := f.store.Keep(f.Context(), f.write(f.main, Draft{}, noise(2)), time.Now().Add(time.Hour))
		f.must(err)
		f.write(f.other, Draft{}, noise(3))
		f.background(f.store.Run)
		f.background(f.rival.Run)
		f.eventually("the expired ones are gone", func() bool {
			return len(f.keys(dataArea)) == 2 && len(f.keys(filesArea)) == 2 && len(f.keys(recordsArea)) == 1
		})
		if value, err := records.Get(f.Context(), "a", "new"); value != 2 || err != nil || len(f.read(f.main, long.ID))+len(f.read(f.main, kept.ID)) != 3 {
			f.Errorf("what should have stayed is damaged: %v, %v", value, err)
		}
	},
	"a record is created once": func(f *fixture) {
		for round := range 3 {
			errs, name := make([]error, rivals), fmt.Sprint(round)
			var writers sync.WaitGroup
			for i := range errs {
				records := NewRecords[int]([]*Store{f.store, f.rival}[i%2], "jobs")
				writers.Go(func() { errs[i] = records.Create(f.Context(), "a", name, i, time.Now().Add(time.Hour)) })
			}
			writers.Wait()
			if value, err := NewRecords[int](f.store, "jobs").Get(f.Context(), "a", name); err != nil || value != f.oneWinner(errs) {
				f.Errorf("the record holds %d, %v", value, err)
			}
		}
	},
	"records of any name are kept apart by owner and kind": func(f *fixture) {
		records, later := NewRecords[string](f.store, "jobs"), time.Now().Add(time.Hour)
		names := []RecordName{{"a", ".."}, {"a", "../b/x"}, {"ab", "задача 1+1"}}
		for _, name := range names {
			f.must(errors.Join(records.Put(f.Context(), name.Owner, name.Name, "old", later), records.Put(f.Context(), name.Owner, name.Name, name.Name, later)))
		}
		f.must(NewRecords[string](f.store, "jobs2").Put(f.Context(), "a", "x", "", later))
		ofA, _ := records.List(f.Context(), "a")
		all, _ := records.List(f.Context(), "")
		if value, _ := records.Get(f.Context(), "ab", "задача 1+1"); !slices.Equal(ofA, names[:2]) || !slices.Equal(all, names) || value != "задача 1+1" {
			f.Errorf("listed %v and %v, and read %q", ofA, all, value)
		}
		f.must(errors.Join(records.Delete(f.Context(), "a", ".."), records.Delete(f.Context(), "a", "..")))
		_, err := records.Get(f.Context(), "a", "..")
		f.want(err, ErrNotFound)
	},
	"a copy is made under the file's name, and never through a link": func(f *fixture) {
		dir, outside := f.TempDir(), f.TempDir()+"/target"
		root, err := os.OpenRoot(dir)
		f.must(err)
		defer root.Close()
		path, err := f.store.CopyTo(f.Context(), f.write(f.main, Draft{Name: "../../-скан.png"}, noise(5)), root)
		f.must(errors.Join(err, os.Symlink(outside, dir+"/trap")))
		if data, _ := os.ReadFile(dir + "/_скан.png"); !bytes.Equal(data, noise(5)) || path != dir+"/_скан.png" {
			f.Errorf("the copy at %s holds %v", path, data)
		}
		if _, err := f.store.CopyTo(f.Context(), f.write(f.main, Draft{Name: "trap"}, noise(5)), root); err == nil {
			f.Error("the link was followed")
		}
	},
	"bytes that have shrunk are never served": func(f *fixture) {
		file := f.write(f.main, Draft{}, noise(10))
		f.must(f.store.current.Load().put(f.Context(), file.dataKey(), noise(9)))
		_, err := f.store.Open(f.Context(), file)
		f.want(err, ErrUnavailable)
	},
}

func (f *fixture) oneWinner(errs []error) int {
	f.Helper()
	winner := slices.Index(errs, nil)
	for i, err := range errs {
		if winner < 0 || i != winner && !errors.Is(err, ErrExists) {
			f.Fatalf("want one winner, and ErrExists for the rest: %v", errs)
		}
	}
	return winner
}
