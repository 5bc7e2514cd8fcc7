package job_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// recordsWith returns the paths of the stored files that hold a text.
func (f *fixture) recordsWith(text string) (paths []string) {
	f.Helper()
	dir := f.server.Options.FilesDir
	store := os.DirFS(dir)
	f.check(fs.WalkDir(store, ".", func(path string, _ fs.DirEntry, err error) error {
		if data, _ := fs.ReadFile(store, path); strings.Contains(string(data), text) {
			paths = append(paths, filepath.Join(dir, path))
		}
		return err
	}))
	return paths
}

func TestArgumentsAreBoundedAndEndWithTheirJob(t *testing.T) {
	f := start(t, nil)
	arguments := func(size int) string { return fmt.Sprintf(`{"fileName":"a.txt","note":%q}`, strings.Repeat("z", size)) }
	f.Fail("annotate", arguments(256<<10), "256 KiB", "as a file")
	stored := func() int { return len(f.recordsWith(strings.Repeat("z", 100))) }
	if stored() != 0 {
		t.Fatal("a refused job's arguments were stored")
	}
	id := decode[struct{ JobID string }](f, f.Call("annotate", arguments(255<<10))).JobID
	if got := stored(); got != 1 {
		t.Fatalf("%d records hold an open job's arguments", got)
	}
	f.Call("cancel_job", named(id))
	if stored() != 0 {
		t.Error("the arguments outlive their job")
	}
}

func TestATenantHasAtMostAThousandOpenJobs(t *testing.T) {
	f := start(t, nil)
	first := f.startCopy("a.txt").JobID
	request := f.recordsWith(`"ticket"`)[0]
	for i := range 998 {
		f.check(os.Link(request, fmt.Sprintf("%s%d", request, i)))
	}
	f = f.another()
	f.startCopy("last.txt")
	f.Fail("copy", `{"fileName":"over.txt"}`, "1000 jobs", "cancel_job")
	f.as("demo").startCopy("other.txt")
	f.Call("cancel_job", named(first))
	f.startCopy("again.txt")
	f.Fail("copy", `{"fileName":"over.txt"}`, "1000 jobs")
}
